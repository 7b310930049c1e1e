"""What an SRN reads: counting languages, grammars and corpora."""
