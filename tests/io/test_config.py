import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from binaural_asr.errors import UserError
from binaural_asr.io.config import read_grammar, read_yaml, validate
from binaural_asr.settings.base import Settings

seeded = settings(derandomize=True, database=None, deadline=None)
GRAMMAR = "slots:\n  - name: answer\n    keyword: yes\n    words: [Yes, no, null, 007, zwölf]\n"
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))


class Mask(Settings):
    floor: float = 0.1
    bins: int = 100


class Experiment(Settings):
    mask: Mask = Mask()


@pytest.mark.parametrize("text", [GRAMMAR, "\ufeff" + GRAMMAR.replace("\n", " \r\n\r\n"), "---\n" + GRAMMAR.rstrip()])
def test_words_stay_words_however_the_file_was_saved(tmp_path, text):
    (tmp_path / "g.yaml").write_bytes(text.encode())
    (slot,) = read_grammar(tmp_path / "g.yaml").slots
    assert slot.keyword
    assert list(slot.words) == ["yes", "no", "null", "007", "zwölf"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRAMMAR + "    keyword: no\n", ":5: 'keyword' is given twice; it is also on line 3"),
        (GRAMMAR.replace("keyword", "keywrd"), r":3: slots.0.keywrd: unknown key; did you mean 'keyword'\?$"),
        (GRAMMAR.replace("007", "yes"), ":4: slots.0.words: 'yes' is listed twice$"),
        (GRAMMAR + "sentences: three\n", ":5: sentences: .*integer.*not 'three'"),
        (GRAMMAR.replace("    words", "\twords"), ":4: not valid YAML.*not tabs"),
        (GRAMMAR.replace("answer", "my answer"), ":2: slots.0.name: a name is a letter or digit"),
        (GRAMMAR + "\0", ":5: not valid YAML"),
        (GRAMMAR + "---\na: b", ":5: not valid YAML.*single document"),
        ("", ":1: slots: this key is needed"),
        ("- a", ":1: expected lines of the form"),
        ("[a]: b", ":1: a key must be plain text"),
        ("[" * 21 + "]" * 21, "limit of 20 levels"),
        ("[" * 100_000, "nest"),
        ("a: &a [*a]", "limit of 20 levels"),
        (ALIAS_BOMB, "limit of 100000 values"),
        ("#" * (2**20 + 1), "limit of 1 MiB"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_faults_name_file_line_and_cause(tmp_path, text, message):
    (tmp_path / "g.yaml").write_bytes(text.encode())
    with pytest.raises(UserError, match=rf"g\.yaml.*{message}"):
        read_grammar(tmp_path / "g.yaml")


def test_aliases_and_merge_keys(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n")
    assert read_yaml(tmp_path / "a.yaml")["b"] == {"x": "1", "y": "3"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_fault_in_merged_data_is_traced_to_its_own_file(tmp_path, order):
    (tmp_path / "base.yaml").write_text("mask:\n  floor: 0.2\n  bins: many\n")
    (tmp_path / "child.yaml").write_text("\n\n\nmask:\n  floor: low\n")
    sources = [tmp_path / "base.yaml", tmp_path / "child.yaml"][::order]
    with pytest.raises(UserError, match=r"child\.yaml:5: mask\.floor: .*\n.*base\.yaml:3: mask\.bins: "):
        validate(Experiment, {"mask": {"floor": "low", "bins": "many"}}, sources)


@seeded
@given(st.recursive(st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text("ab: #ö"), inner), max_leaves=8))
def test_yaml_round_trip(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "round.yaml"
    path.write_text(yaml.safe_dump(data))
    assert read_yaml(path) == data


@seeded
@given(st.integers(0, len(GRAMMAR)), st.text("[]{}:-&*!?<|>%#,'\"\n\t a", min_size=1, max_size=4))
def test_a_slip_of_the_keyboard_gives_a_grammar_or_a_message(tmp_path_factory, position, slip):
    path = tmp_path_factory.getbasetemp() / "slip.yaml"
    path.write_bytes((GRAMMAR[:position] + slip + GRAMMAR[position:]).encode())
    try:
        assert read_grammar(path).slots
    except UserError as error:
        assert str(error).startswith(f"{path}:")
