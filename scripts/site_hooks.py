"""MkDocs hooks that add the pages from outside docs/, and keep the links to and from them right.

The pages are written to be read in the repository, where the README is one folder above the rest.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
# From a path in the repository to that in the site.
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "examples/README.md": "samples.md",
    **{path.name: f"{path.name}.txt" for path in ROOT.glob("LICENSE*")},
    **{
        card.relative_to(ROOT).as_posix(): f"model-{card.parent.name}.md"
        for card in ROOT.glob("src/spanwise/models/*/README.md")
    },
}


def on_files(files, config):
    for source, name in OUTSIDE.items():
        files.append(File.generated(config, name, abs_src_path=str(ROOT / source)))


def on_page_markdown(markdown, page, config, files):
    folder = Path(page.file.abs_src_path).parent.relative_to(ROOT).as_posix()

    def in_site(link):
        target = posixpath.normpath(posixpath.join(folder, link[1]))
        return "](" + OUTSIDE.get(target, target.removeprefix("docs/"))

    return re.sub(r"\]\((?!https?:)([^)#]+)", in_site, markdown)
