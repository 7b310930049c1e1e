"""Runs each page's `python` and `sh` blocks in order, in an empty folder. A block with a title is a file."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def script_of(page):
    for language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            yield f"__import__('pathlib').Path({title!r}).write_text({code!r}, encoding='utf-8')"
        elif language == "python":
            yield code
        elif language == "sh":
            yield f"__import__('subprocess').run(['sh', '-ec', {code!r}], check=True)"


@pytest.mark.parametrize("page", [page for page in PAGES if any(script_of(page))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(script_of(page)), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        [sys.executable, "examples.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("results/**/README.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
