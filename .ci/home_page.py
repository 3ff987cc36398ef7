"""A MkDocs hook: the README is the home page, and its table of pages is the navigation."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def on_config(config: MkDocsConfig) -> None:
    pages = re.findall(r"^\| \[([^]]+)\]\((?:docs/)?(\w+\.md)\)", README, re.MULTILINE)
    config.nav = [{"Home": "index.md"}, *({title: page} for title, page in pages)]


def on_files(files: Files, config: MkDocsConfig) -> None:
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    for page, text in ("index.md", README), ("CHANGELOG.md", changelog):
        files.append(File.generated(config, page, content=text.replace("](docs/", "](")))
    files.append(File.generated(config, "LICENSE", abs_src_path=str(ROOT / "LICENSE")))
