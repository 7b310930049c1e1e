from fastrule.cli import main

main(prog_name="fastrule")
