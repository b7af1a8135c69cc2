"""The manual's examples work as written, each page in a fresh folder with the sample data.

Every `sh`, `console` and `python` block is run, except for what `NOT_RUN` lists. Training is cut to
one epoch, and a tiny transformer stands in for any that would be downloaded.
"""

import io
import re
import shutil
import tomllib
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from rich.text import Text
from typer.main import get_command

import spanwise
from spanwise.cli import app
from spanwise.training.settings import SCRATCH_ENCODERS
from tests.data import ROOT
from tests.manual import PAGES, Code, Command, agrees, examples
from tests.serving import serving

DEMO = "spanwise train examples/trips.jsonl --encoder compact --out models/trips --resume"

# For each page, how an example starts and why it is not run.
NOT_RUN = {
    "README.md": {
        "pip install": "installs packages",
        "scripts/test": "runs these tests",
    },
    "crf.md": {
        "import torch": "tests/crf/test_layer.py runs it",
        "allowed = ": "tests/crf/test_layer.py runs it",
        "pip install": "installs packages",
        "python benchmarks/crf_speed.py": "takes minutes",
        "python benchmarks/crf_gpu.py": "needs a GPU",
    },
    "deployment.md": {
        "python benchmarks/zh_speed.py": "needs a real corpus",
        "python benchmarks/en_speed.py": "needs a real corpus",
        "python benchmarks/sweep.py": "needs a real corpus",
        "python benchmarks/classifier.py": "needs a real corpus",
        "python benchmarks/beside_spacy.py": "needs a real corpus",
    },
    "from-pytorch-crf.md": {"import transformers": "tests/crf/test_masks_and_tags.py runs it"},
    "integrations.md": {
        "import spacy": "tests/integrations/test_spacy.py runs it",
        "tokenizer = ": "tests/integrations/test_spacy.py runs it",
        "from pyspark": "starts Java; tests/integrations/test_spark.py makes the same calls",
        "hf upload": "needs a Hub account",
        "spanwise tag --model YOU/": "needs a Hub account",
        "spanwise data get": "downloads a corpus",
    },
    "results.md": {
        "python recipes/starter.py": "needs real corpora",
        "spanwise data get": "downloads a corpus",
        "python recipes/run.py": "needs a real corpus",
        "python recipes/baselines.py": "needs a real corpus",
        "python recipes/tables.py": "rewrites the page; tests/test_recipes.py rebuilds it",
        "python benchmarks/": "needs a real corpus",
    },
    "serving.md": {
        "pip install": "installs packages",
    },
    "tables.md": {"python benchmarks/tables.py": "takes minutes"},
    "tagging.md": {
        "spanwise tag --model dslim/": "downloads a large model",
        "spanwise export dslim/": "downloads a large model",
    },
    "tutorial.md": {"pip install": "installs packages"},
    "training.md": {
        "torchrun": "starts Python three times; test_distributed.py trains under torchrun",
        "accelerate launch": "needs several GPUs",
    },
}


def examples_on(page):
    return list(examples(page.read_text("utf-8")))


def to_run(page):
    listed = tuple(NOT_RUN.get(page.name, ()))
    return [example for example in examples_on(page) if not example.text.startswith(listed)]


def parse(arguments):
    """The values of a spanwise command's parameters. A wrong or missing one raises."""
    command = get_command(app)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    return command.make_context(name, arguments).params


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Shell:
    """Runs commands in this process, which spares each the start of Python and torch."""

    def __init__(self, stack, trips_folder):
        self._stack, self._trips_folder, self._client = stack, trips_folder, None

    def run(self, command):
        """What the command writes on a terminal's standard output."""
        match command.words:
            case _ if command.text == DEMO:
                shutil.copytree(self._trips_folder, *command.values("--out"))
            case ["spanwise", "serve", *arguments]:
                model = spanwise.load(parse(["serve", *arguments])["model"])
                self._client = self._stack.enter_context(serving(model))
            case ["spanwise", *arguments]:
                return self._spanwise(arguments)
            case ["curl", url, "-H", header, "-d", body]:
                return self._post(url, header, body)
            case ["mkdir", "-p", folder]:
                Path(folder).mkdir(parents=True, exist_ok=True)
            case ["cat", file]:
                return Path(file).read_text("utf-8")
            case _:
                pytest.fail(f"Teach Shell to run this, or list it in NOT_RUN: {command.text}")
        return ""

    def _spanwise(self, arguments):
        with redirect_stdout(Terminal()) as out, redirect_stderr(io.StringIO()) as messages:
            status = app(arguments, prog_name="spanwise", standalone_mode=False)
        assert not status, (arguments, messages.getvalue())
        return "".join(Text.from_ansi(line).plain + "\n" for line in out.getvalue().splitlines())

    def _post(self, url, header, body):
        """Ask the page's server, which listens on a free port in place of the default one."""
        address, path = url.split("/", 1)
        assert address == f"localhost:{parse(['serve', '--model', 'zh'])['port']}"
        answer = self._client.ask(f"/{path}", body.encode(), **dict([header.split(": ")]))
        assert answer.status == 200, answer.text
        return answer.text


@pytest.fixture
def shell(tmp_path, monkeypatch, trips_folder, transformer):
    train, distill, brief = spanwise.train, spanwise.distill, {"epochs": 1, "threads": 1}

    def train_briefly(data, *, encoder=None, **settings):
        if encoder not in SCRATCH_ENCODERS and not settings.get("init"):
            encoder = str(transformer)
        return train(data, encoder=encoder, **settings | brief)

    monkeypatch.setattr(spanwise, "train", train_briefly)
    monkeypatch.setattr(spanwise, "distill", lambda *args, **rest: distill(*args, **rest | brief))
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("TERM", "xterm")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield Shell(stack, trips_folder)


def files_outside_models(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".key")
    return {path: path.read_bytes() for path in files if folder / "models" not in path.parents}


@pytest.mark.parametrize("page", [*filter(to_run, PAGES)], ids=lambda page: page.name)
@pytest.mark.slow
def test_a_pages_examples_run_and_write_only_under_models(page, shell, tmp_path):
    before, names = files_outside_models(tmp_path), {}
    for example in to_run(page):
        if isinstance(example, Code):
            exec(compile(example.text, page.name, "exec"), names)
            continue
        printed = shell.run(example)
        assert example.shown is None or agrees(example.shown, printed), printed
        for output in example.values("--out", "--output", "--html"):
            assert Path(output).exists(), example.text
    assert files_outside_models(tmp_path) == before


@pytest.mark.parametrize("name", NOT_RUN)
def test_what_is_not_run_is_on_its_page_and_names_real_things(name):
    [page] = [page for page in PAGES if page.name == name]
    left_out = [example for example in examples_on(page) if example not in to_run(page)]
    for start in NOT_RUN[name]:
        assert any(example.text.startswith(start) for example in left_out), start
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for example in left_out:
        match example:
            case Code(text):
                compile(text, name, "exec")
            case Command(words) if "spanwise" in words:
                assert parse(words[words.index("spanwise") + 1 :])
            case Command(["python", script, *arguments]):
                flags = re.findall(
                    r'add_argument\(\s*"(--.*?)"', (ROOT / script).read_text("utf-8")
                )
                assert {word for word in arguments if word.startswith("--")} <= set(flags)
            case Command(["pip", "install", target]):
                assert set(re.findall(r"\w+", target)) <= set(project["optional-dependencies"])
            case Command([script]):
                assert (ROOT / script).is_file()


def test_the_pages_can_be_followed_in_one_clone():
    """A model's folder is not replaced unasked, so only one command that resumes may share it."""
    assert DEMO in (ROOT / "scripts" / "demo").read_text("utf-8").splitlines()
    makers = {}
    for example in (example for page in PAGES for example in examples_on(page)):
        if isinstance(example, Code):
            folders = re.findall(r'\bout="(.*?)"', example.text)
        else:
            folders = example.values("--out")
        for folder in folders:
            if folder in makers:
                assert example.text == makers[folder]
                assert "--resume" in example.text
            makers[folder] = example.text


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("Oslo 0.99\nend\n", True),
        ("Oslo 1.00\nmore\nlines\nend\n", True),
        ("Oslo 0.97\nend\n", False),
        ("Lima 0.99\nend\n", False),
        ("Oslo 0.99\nend\nmore\n", False),
    ],
)
def test_shown_output_may_differ_only_in_last_digits_and_at_dots(printed, expected):
    assert agrees("Oslo 0.99\n...\nend\n", printed) == expected
