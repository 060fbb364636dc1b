"""The demo runs, and so does every example in the manual, among the demo's files."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import loadprint as lp
from loadprint.report.demo import FILES, MISLABELLED

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "loadprint-demo"
    lp.demo(folder)
    return folder


def test_the_demo_finds_the_labels_that_it_spoiled(demo_folder):
    assert set(FILES) < {path.name for path in demo_folder.iterdir()}
    leads = pl.read_csv(demo_folder / "leads.csv").head(MISLABELLED)
    assert (leads["recorded"] == "home").sum() >= MISLABELLED - 1


def test_the_demo_does_not_overwrite_a_users_files(cli, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    assert "labels.csv" in cli("demo", "--out", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, demo_folder, cli, tmp_path, monkeypatch):
    shutil.copytree(demo_folder, tmp_path / demo_folder.name)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True) or [""]
            if program == "loadprint":
                cli(*arguments)
            elif program == "cd":
                monkeypatch.chdir(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere_and_no_table_is_blank(page):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert re.findall(r"<!-- (\S+) -->\s*<!-- /", text) == []


def test_every_public_name_resolves_and_is_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert all(callable(getattr(lp, name)) for name in lp.__all__)
    assert [name for name in lp.__all__ if name not in manual] == []
