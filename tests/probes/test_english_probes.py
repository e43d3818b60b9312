import json
import re
from collections import Counter
from functools import cache
from unittest import mock

import pytest

import tensornli
from tensornli import Conventions, DataWarning, InputError
from tensornli.logic.lexicon import own_lexicon
from tensornli.probes.drawing import Sampling, draw_probe, holds_for_every_reader, is_plausible, vocabularies
from tensornli.probes.probe import ProbePair
from tensornli.probes.scores import explain, probe_baselines
from tensornli.tasks.english import shape_of
from tensornli.tasks.laws import LAWS, Inference, forms_of
from tensornli.tasks.wordings import WORDINGS

NO_EXISTENCE = Conventions(restrictors="none")


def drawn(law, **sampling):
    """Draws a probe without the sanity items, which are the same for every law and take as long to prove."""
    with mock.patch("tensornli.probes.drawing._SANITY_ITEMS_PER_LABEL", 0):
        return draw_probe(law, Sampling(**sampling))


@cache
def sample(law):
    return drawn(law, max_pairs=48 if law == "syllogisms" else 24).pairs


def words(text):
    return re.findall(r"[\w-]+", text.lower())


@pytest.mark.parametrize("law", LAWS)
def test_each_law_pair_is_valid_and_has_a_neutral_control_that_matches_it(law):
    def surface(pair):
        premise, hypothesis = words(pair.premise), words(pair.hypothesis)
        negations = [
            sum(x in ("no", "not", "fail", "fails", "false") for x in each) for each in (premise, hypothesis)
        ]
        return len(premise), len(hypothesis), len(set(premise) & set(hypothesis)), negations

    pairs = sample(law)
    matched = tuple(pair for pair in pairs if forms_of(law)[int(pair.template.split()[1])].is_matched)
    controls = {pair.set: pair for pair in pairs if pair.kind == "control"}
    assert 2 * len(controls) == len(pairs) == len({pair.id for pair in pairs}) >= 24
    assert {pair.pattern for pair in pairs} == {form.pattern for form in forms_of(law)}
    assert len(set(Counter(pair.vocabulary for pair in pairs).values())) == 1
    for pair in pairs:
        assert pair.label == {"law": "entailment", "control": "neutral"}[pair.kind]
        if pair in matched:
            assert surface(pair) == surface(controls[pair.set])
        assert not re.search("(case|true|false) that it is", f"{pair.premise} {pair.hypothesis}")
        assert not re.search(
            r"\b(all|every|each|no|most) [\w-]+ (do|does|is|are) not",
            f"{pair.premise} {pair.hypothesis}".lower(),
        )
    for pair in pairs[:6]:  # As a user would check one, without the probe's lexicon.
        assert tensornli.relate(pair.premise, pair.hypothesis)["label"] == pair.label
    assert probe_baselines(pairs)["hypothesis_only"] < 0.75
    assert probe_baselines(matched)["word_overlap"] == 0.5


@pytest.mark.parametrize("law", LAWS)
def test_each_law_has_a_plain_form_in_which_every_premise_is_needed(law):
    pairs = [pair for pair in sample(law) if pair.kind == "law"]
    assert 2 * sum(pair.form == "plain" for pair in pairs) >= len(pairs)
    oracle = tensornli.Oracle(conventions=NO_EXISTENCE)
    for pair in pairs[:6]:
        premises = re.findall(r"\S[^.]*\.", pair.premise)
        fewer = [" ".join(premises[:n] + premises[n + 1 :]) for n in range(len(premises))]
        has_a_spare = any(
            tensornli.relate(x, pair.hypothesis, oracle)["label"] == "entailment" for x in fewer if x
        )
        assert has_a_spare == (pair.form == "distractor"), pair


def test_the_sanity_items_are_balanced_and_true():
    items = draw_probe("converse", Sampling(max_pairs=2)).of_kind("sanity")
    assert Counter(pair.label for pair in items) == {"entailment": 12, "contradiction": 12}
    assert {pair.pattern for pair in items} == {"same sentence", "negation", "dropped adjective"}
    assert all(tensornli.relate(x.premise, x.hypothesis)["label"] == x.label for x in items)


@pytest.mark.parametrize(
    ("noun", "singular", "plural"),
    [
        ("ox", "an ox", "oxen"),
        ("person", "a person", "people"),
        ("fish", "a fish", "fish"),
        ("unicorn", "a unicorn", "unicorns"),
        ("heir", "an heir", "heirs"),
    ],
)
def test_words_get_their_usual_forms(noun, singular, plural):
    sentence, words = (
        tensornli.parse_tree("((all (N2 (that V1))) (be N1))"),
        {"N1": noun, "N2": "cow", "V1": "moo"},
    )
    assert WORDINGS["every"].write(sentence, words) == f"Every cow that moos is {singular}."
    assert WORDINGS["all"].write(sentence, words) == f"All cows that moo are {plural}."


def test_a_countermodel_has_the_usual_forms_too():
    told = explain(ProbePair("1", "An heir moos and goes.", "An heir sings.", "neutral", "control"))
    assert "is an heir, moos and goes" in told


def test_the_syllogisms_are_the_traditional_ones():
    def first(name):
        law = next(form.law for form in forms_of("syllogisms") if form.pattern == name)
        terms = {"N1": "poet", "N2": "baker", "N3": "pilot"}
        return " ".join(WORDINGS["some"].write(each, terms) for each in (*law.premises, law.hypothesis))

    assert first("Baroco") == "All pilots are bakers. Some poets are not bakers. Some poets are not pilots."
    assert first("Darapti") == (
        "All bakers are pilots. All bakers are poets. There is at least one baker. Some poets are pilots."
    )
    assert len({form.pattern for form in forms_of("syllogisms")}) == 24


def test_monotonicity_has_one_two_and_three_operators():
    assert {(form.law.depth, form.pattern[-1]) for form in forms_of("monotonicity")} == {
        (1, "1"),
        (2, "2"),
        (3, "3"),
    }


@pytest.mark.parametrize(
    ("label", "premise", "hypothesis", "holds"),
    [
        ("entailment", "Every dog barks. There is at least one dog.", "At least one dog barks.", True),
        ("entailment", "Every dog barks.", "At least one dog barks.", False),  # Only if there are dogs.
        ("neutral", "Every dog barks.", "At least one dog barks.", False),
        ("neutral", "At least one dog barks.", "Not every dog barks.", True),
        ("neutral", "Some dogs bark.", "Not all dogs bark.", False),  # Many hear "but not all".
        ("neutral", "Every animal barks. No dog howls.", "Every dog barks.", False),  # Dogs are animals.
    ],
)
def test_a_label_that_hangs_on_something_unstated_is_not_kept(label, premise, hypothesis, holds):
    pair = ProbePair("1", premise, hypothesis, label, "law")
    assert holds_for_every_reader(pair, vocabularies()["implausible"]) == holds


def test_implausible_hypotheses_go_against_common_sense():
    vocabulary = vocabularies()["implausible"]
    said = ["Every dog barks.", "No dog meows.", "Every dog meows.", "No dog barks.", "Ann does not breathe."]
    assert [is_plausible(each, vocabulary) for each in said] == [True, True, False, False, False]
    sampled = [pair.hypothesis for pair in sample("de_morgan") if pair.vocabulary == "implausible"]
    assert sampled and not any(is_plausible(each, vocabulary) for each in sampled)


def test_a_seed_gives_its_own_sample_and_a_smaller_one_is_part_of_it():
    again, other, smaller = (
        set(drawn("modus_ponens", seed=seed, max_pairs=n).pairs) for seed, n in [(0, 24), (1, 12), (0, 9)]
    )
    assert again == set(sample("modus_ponens")) and not again & other
    assert smaller < again and Counter(pair.kind for pair in smaller) == {"law": 4, "control": 4}


def test_a_lexicon_gives_the_words_and_its_relations_are_stated():
    lexicon = own_lexicon(["nouns: pugs dogs", "verbs: run_away", "pugs < dogs"], "mine")
    pairs = drawn("monotonicity", max_pairs=16, lexicon=lexicon).pairs
    assert all(re.search("pugs? (is a|are) dog", pair.premise) for pair in pairs)
    assert any("runs away" in pair.hypothesis for pair in pairs)
    with pytest.raises(
        InputError, match="mine: has too few unrelated nouns and verbs for any pair of syllogisms"
    ):
        drawn("syllogisms", lexicon=lexicon)


def test_a_sample_that_the_words_cannot_fill_gets_a_warning():
    lexicon = own_lexicon(["verbs: sing swim"], "few")
    with pytest.warns(DataWarning, match="few: its words make only 0 pairs of de_morgan, "):
        probe = drawn("all", max_pairs=22, lexicon=lexicon)
    assert probe.laws == ["contraposition", "modus_ponens", "modus_tollens"]


def test_the_baselines_find_a_probe_that_gives_itself_away():
    nouns = "cats dogs owls bees cows pigs hens rats".split()
    pairs = [ProbePair(x, f"All {x} run.", f"Some {x} run.", "entailment", "law") for x in nouns]
    pairs += [ProbePair(x * 2, f"All {x} run.", f"Most {x} fly.", "neutral", "control") for x in nouns]
    assert probe_baselines(tuple(pairs)) == {"hypothesis_only": 1, "word_overlap": 1, "phrase_overlap": 1}


def test_export_writes_the_promised_keys_and_replaces_nothing(cli, refused, tmp_path):
    path, flags = tmp_path / "probe.jsonl", ["probe", "--probe=modus_tollens", "--max_pairs=6"]
    assert cli(*flags, f"--export={path}", "--json").json["path"] == str(path)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(lines) == 6 + 24 and all(
        {"id", "premise", "hypothesis", "label", "kind"} <= set(x) for x in lines
    )
    assert "already exists" in refused(*flags, f"--export={path}", "--seed=1")
    assert "must end in .jsonl" in refused(*flags, f"--export={tmp_path / 'probe.csv'}")
    assert "at least 22" in refused("probe", "--probe=all", "--max_pairs=20", f"--export={path}")
    assert "did you mean 'syllogisms'" in refused("probe", "--probe=sylogisms", f"--export={path}")
    assert "not --predictions and --export together" in refused(*flags, f"--export={path}", "--predictions=x")
    assert [each.name for each in tmp_path.iterdir()] == ["probe.jsonl"]


def test_the_english_task_has_true_labels_in_every_wording():
    data = tensornli.generate("english", size=48)["train"]
    assert Counter(example.label == "neutral" for example in data) == {True: 24, False: 24}
    texts = [[" ".join(tree.words) for tree in example.sentences] for example in data]
    for pair, example in zip(texts, data, strict=True):
        oracle = tensornli.Oracle(conventions=NO_EXISTENCE, english=True)
        assert tensornli.relate(*pair, oracle)["label"] == example.label


def test_a_forms_shape_ignores_names_and_order():
    form = Inference.of("((all N1) V1)", "((some N2) V1)", "((no N1) V1)")
    assert shape_of(form) == shape_of(Inference.of("((some N1) V2)", "((all N3) V2)", "((no N3) V2)"))
    assert shape_of(form) != shape_of(Inference.of("((all N2) V1)", "((some N1) V1)", "((no N1) V1)"))
