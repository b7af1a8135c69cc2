"""``python -m spanwise.jieba``, with jieba's options, whose optional values Typer cannot parse."""

import argparse
import logging
import sys
from collections.abc import Sequence

import typer

from spanwise import __version__
from spanwise.cli.messages import plain_messages
from spanwise.formats.lines import STDIN, read_lines
from spanwise.jieba import Tokenizer, posseg, setLogLevel


def _parser() -> argparse.ArgumentParser:
    about = "Cut each line of Chinese text into words."
    parser = argparse.ArgumentParser("python -m spanwise.jieba", description=about)
    add = parser.add_argument
    add("filename", nargs="?", default=STDIN, help="The text, or else standard input.")
    between = "What parts the words: ' / ', or a space if the option has no value."
    add("-d", "--delimiter", metavar="DELIM", nargs="?", default=" / ", const=" ", help=between)
    flags = "Put this, or _, and its flag after each word."
    add("-p", "--pos", metavar="DELIM", nargs="?", const="_", help=flags)
    add("-D", "--dict", help="A main dictionary.")
    add("-u", "--user-dict", help="A dictionary of more words.")
    add("-a", "--cut-all", action="store_true", help="Give every listed word, unless with --pos.")
    add("-n", "--no-hmm", action="store_true", help="Has no effect.")
    add("-q", "--quiet", action="store_true", help="Leave out messages about loading.")
    add("--encoding", default="utf-8", help="The text's encoding.")
    add("-V", "--version", action="version", version=f"spanwise {__version__}")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        with plain_messages():
            _cut(options)
    except typer.Exit as stop:
        sys.exit(stop.exit_code)


def _cut(options: argparse.Namespace) -> None:
    if options.quiet:
        setLogLevel(logging.ERROR)
    tokenizer = Tokenizer(options.dict)
    if options.user_dict:
        tokenizer.load_userdict(options.user_dict)
    tagger = posseg.POSTokenizer(tokenizer)
    for line, _ in read_lines(options.filename, options.encoding):
        if options.pos:
            words = list(map(options.pos.join, tagger.lcut(line)))
        else:
            words = tokenizer.lcut(line, options.cut_all)
        print(options.delimiter.join(words))
