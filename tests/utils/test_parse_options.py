import subprocess

import pytest

SCRIPT = """set -euo pipefail
stage=0 nj= work_dir=here fast=false beam=10 cmd=run.py help_message="Usage: it"
. "$0"
printf '%s|' "$stage" "$work_dir" "$fast" "$beam" "$@"
"""


@pytest.fixture
def parse(root, tmp_path):
    command = ["bash", "-c", SCRIPT, root / "utils/parse_options.sh"]
    return lambda *arguments: subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)


def test_values_are_text_and_parsing_stops_at_the_first_argument(parse):
    value = 'a  "b" $(false) %s'
    reply = parse("--work-dir", value, "--fast", "true", "--beam", "2.5", "data", "--stage", "3")
    assert reply.stdout == f"0|{value}|true|2.5|data|--stage|3|"
    assert parse("", "--stage").stdout == "0|here|false|10||--stage|"


def test_the_command_line_beats_a_config_file(parse, tmp_path):
    (tmp_path / "a.conf").write_bytes(b"\xef\xbb\xbfstage=2\r\nwork_dir=there\r\n")
    assert parse("--stage", "5", "--config", "a.conf").stdout == "5|there|false|10|"


def test_help(parse):
    reply = parse("--help")
    assert (reply.returncode, reply.stdout, reply.stderr) == (0, "", "Usage: it\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stage"], "needs a value"),
        (["--config"], "needs a value"),
        (["--stage", "abc"], "whole number"),
        (["--stage", "1.5"], "whole number"),
        (["--stage", ""], "whole number"),
        (["--nj", "0"], "at least 1"),
        (["--beam", "wide"], "needs a number"),
        (["--fast", "yes"], "true or false"),
        (["--stage=1"], "write '--stage 1'"),
        (["--stag", "1"], "unknown option --stag"),
        (["--stage[0]", "1"], "unknown option"),
        (["--config", "absent"], "cannot read"),
        (["--cmd", ""], "--cmd is empty"),
    ],
)
def test_usage_errors(parse, arguments, message):
    reply = parse(*arguments)
    assert (reply.returncode, reply.stdout) == (1, "")
    assert message in reply.stderr
