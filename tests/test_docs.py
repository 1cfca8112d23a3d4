"""The manual's code, commands and links, on every page."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import xlsxwriter
from markdown_it import MarkdownIt

from mistream.cli import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
SAMPLES = ROOT / "tests" / "readers" / "samples"
SERVER = "http://127.0.0.1:8000"  # as the manual has it; the test's own server takes its place

QUICK = {"agreement", "analyze", "demo", "doctor", "plugins", "report", "schema", "stream"}
ADDRESS = re.compile(r"://|\w:\d{4}")  # Nothing that names one is run.
NOT_AT_HAND = re.compile(rf"{ADDRESS.pattern}|--scheduler|--cluster|runs/|--enable|--config|--device cuda")
FEEDS = {"your-speech-to-text": "expected.jsonl", "my-deepgram-client": "deepgram_live.jsonl"}
FILES = {
    "session.vtt": "zoom_cloud.transcript.vtt",
    "week-1.vtt": "zoom_cloud.transcript.vtt",
    "week-2.vtt": "teams.vtt",
    "sessions/first.vtt": "zoom_cloud.transcript.vtt",
    "sessions/second.vtt": "teams.vtt",
}


def name(page):
    return str(page.relative_to(ROOT))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=name)


def commands(page):
    """Each line of the page's shell blocks, with the words of each program that it runs."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        programs = [[]]
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for word in words:
            if word in ("|", "&&", "&", ";"):
                programs.append([])
            else:
                programs[-1].append(word)
        if programs[0]:
            yield line, programs


def is_quick(line, programs):
    def quick(words):
        return words and (words[0] in ("echo", "curl", *FEEDS) or (words[0] == "mistream" and words[1] in QUICK))

    at_hand = not NOT_AT_HAND.search(line.replace(SERVER, "")) and ("curl" not in line or SERVER in line)
    return at_hand and all(map(quick, programs))


def check_flags(command, words):
    context = click.Context(command)
    if isinstance(command, click.Group) and words and not words[0].startswith(("-", ">")):
        assert words[0] in command.list_commands(context)
        return check_flags(command.get_command(context, words[0]), words[1:])
    known = {flag for parameter in command.get_params(context) for flag in parameter.opts + parameter.secondary_opts}
    assert {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= known
    return None


@pytest.fixture
def folder(tmp_path):
    """Holds the files that the manual names."""
    for folder in ("sessions", "coded", "ann", "bo"):
        (tmp_path / folder).mkdir()
    for target, sample in FILES.items():
        shutil.copy(SAMPLES / sample, tmp_path / target)
    turns = [["counselor", "What brings you in?", "Q"], ["counselor", "You came all the same.", "CR"]]
    for target, column in {
        "coded.csv": "miti",
        "coded/a.csv": "codes",
        "ann/a.csv": "codes",
        "bo/a.csv": "codes",
    }.items():
        (tmp_path / target).write_text("\n".join(map(",".join, [["role", "text", column], *turns])))
    with xlsxwriter.Workbook(tmp_path / "both.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["role", "text", "ann", "bo"], *([*turn, "Q"] for turn in turns)]):
            sheet.write_row(number, 0, row)
    return tmp_path


@pytest.fixture(scope="module")
def environment():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "MISTREAM_TOKEN": "token", "no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def server(command, environment):
    serve = [*command, "serve", "--port", "0", "--no-store"]
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.terminate()


@pages_with("python")
def test_the_python_runs(page, folder):
    """A page's blocks run as one program."""
    code = [block for block in blocks(page, "python") if not ADDRESS.search(block)]
    (folder / "page.py").write_text("\n".join(code), "utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if any(is_quick(*line) for line in commands(page))], ids=name)
def test_the_quick_commands_run(page, folder, environment, request):
    prelude = "".join(f"{feed}() {{ cat {shlex.quote(str(SAMPLES / file))}; }}\n" for feed, file in FEEDS.items())
    prelude += 'curl() { command curl --fail "$@"; }\n'
    for file, code in re.findall(r"as `(\w+\.py)`:\s+```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        (folder / file).write_text(code, "utf-8")
    for line in (line for line, programs in commands(page) if is_quick(line, programs)):
        script = line.replace(SERVER, request.getfixturevalue("server")) if SERVER in line else line
        shell = ["bash", "-o", "pipefail", "-c", prelude + script]
        done = subprocess.run(shell, cwd=folder, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        assert done.stdout or re.search(r" (-o|>) ", line), line


@pages_with("sh")
def test_every_command_and_flag_exists(page):
    for words in (words for _, programs in commands(page) for words in programs if "mistream" in words[:2]):
        check_flags(main, words[words.index("mistream") + 1 :])


def anchors(page):
    found = tokens(page)
    headings = [found[place + 1].content for place, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in ("link_open", "image")]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    def leads(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if "://" not in link and not leads(link)] == []


def test_the_readme_lists_every_page():
    assert {name(page) for page in ROOT.glob("docs/*.md")} <= set(links(ROOT / "README.md"))
