"""The command `relate`, and how the oracle's answers are written for a person. It never loads JAX."""

from types import SimpleNamespace

from tensornli.cli import command
from tensornli.cli.command import Command
from tensornli.cli.text import table
from tensornli.logic.english.morphology import dictionary_entry
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE
from tensornli.logic.natural_logic import Proof
from tensornli.logic.relate import Argument, RelateResult, argument_in_words, relate
from tensornli.logic.relations import INCONSISTENT, NAMES, ConstantSides
from tensornli.logic.worlds import Countermodel
from tensornli.trees.examples import NEUTRAL

_CONSTANT_SENTENCES = {
    "contradiction": "is a contradiction: false in every world that meets the assumptions",
    "tautology": "is a tautology: true in every world that meets the assumptions",
}
_CONSTANT_SETS = {"contradiction": "holds of nothing", "tautology": "holds of everything"}


def _relate(given: SimpleNamespace) -> RelateResult:
    *premises, hypothesis = given.arguments
    return relate(premises, hypothesis, command.oracle(given))


def _show_relate(result: RelateResult) -> str:
    relation, proof, countermodels = result["relation"], result["proof"], result["countermodels"]
    if result["language"] == "trees":
        parts = [[*_show_relation(result), *_show_label(result), *_show_assumptions(result)]]
    else:  # Words come before symbols.
        why = show_argument(result, result["label"])
        if result["label"] == NEUTRAL:
            world = countermodels["<"]
            why = [f"The hypothesis does not follow, because {show_countermodel(world)}"]
            countermodels = {stronger: each for stronger, each in countermodels.items() if each != world}
        parts = [[*_show_label(result), *why, *_show_assumptions(result)], _show_relation(result)]
    sections = ["\n".join(lines) for lines in parts]
    if result["readings"]:
        readings = (f"{premise}  against  {hypothesis}" for premise, hypothesis in result["readings"])
        sections.append("\n    ".join(["It has these readings:", *readings]))
    if unknown := result["unknown_words"]:
        sections.append(f"In no lexicon, and so related to no other word: {', '.join(unknown)}")
        common = (word for word in unknown if word.isalpha() and word.islower() and len(word) > 1)
        if misspelt := [word for word in common if not dictionary_entry(word)]:
            sections[-1] += f"\nNot in the dictionary either: {', '.join(misspelt)}"

    refuted_by: dict[str, list[str]] = {}  # One world may refute several relations.
    for stronger, found in countermodels.items():
        refuted_by.setdefault(show_countermodel(found, result["category"]), []).append(stronger)
    sections += [f"Not {' or '.join(refuted)}, because {world}" for world, refuted in refuted_by.items()]

    if proof and proof["steps"]:
        sections.append(_show_proof(result["premise"], proof, relation))
    elif not proof and relation != "#" and result["language"] == "trees":
        sections.append("Natural logic finds no proof by edits.")
    return "\n\n".join(sections)


def _show_relation(result: RelateResult) -> list[str]:
    relation = result["relation"]
    lines = [f"{result['premise']}  {relation or '?'}  {result['hypothesis']}"]
    if relation:
        language = "English" if result["language"] == "english" else "trees"
        lines.append(f"{NAMES[relation]}, read as {language}")
    elif result["label"] or result["inconsistent"]:
        lines.append(f"relation undecided: {result['undecided']}")
    if not relation and result["proved"] != "#":
        lines.append(f"at least {result['proved']} holds")
    return lines + show_constant_sides(result["constant_sides"], result["category"])


def _show_label(result: RelateResult) -> list[str]:
    if result["category"] == SENTENCE and (result["label"] or result["inconsistent"]):
        return [f"label: {result['label'] or f'none, since {INCONSISTENT}'}"]
    lines = [f"undecided: {result['undecided']}"] if result["undecided"] else []
    if lines and result["hangs_on"]:
        lines.append(f"--grant={','.join(result['hangs_on'])} assumes that, and all else of its kind")
    return lines


def _show_assumptions(result: RelateResult) -> list[str]:
    return ["\n    ".join(["rests on:", *result["rests_on"]])] if result["rests_on"] else []


def show_argument(argument: Argument, label: str | None) -> list[str]:
    """The parts of a proof, if there is one."""
    return ["\n    ".join([heading, *lines]) for heading, lines in argument_in_words(argument, label)]


def show_constant_sides(sides: ConstantSides, category: str = SENTENCE) -> list[str]:
    """A line for each side that is always true or always false."""
    descriptions = _CONSTANT_SENTENCES if category == SENTENCE else _CONSTANT_SETS
    return [f"the {side} {descriptions[kind]}" for side, kind in sides.items()]


def _show_proof(premise: str, proof: Proof, relation: str | None) -> str:
    rows = [("", premise, "", "", "")]
    rows += [
        (step["edit"], step["result"], step["generated"], step["projected"], step["joined"])
        for step in proof["steps"]
    ]
    steps = table(["edit", "result", "generates", "projects to", "joined"], rows, left=2)
    also = "" if relation in (None, proof["relation"]) else ", which also holds"
    return f"Natural logic proves {proof['relation']}{also}:\n{steps}"


def show_countermodel(found: Countermodel, category: str = SENTENCE) -> str:
    """Says which side is true in a world, and describes that world."""
    of_what = {SENTENCE: "", TRANSITIVE: " of thing 0 and itself"}.get(category, " of thing 0")
    values = f"the premise is {found['premise']} and the hypothesis {found['hypothesis']}".lower()
    return "\n    ".join([f"{values}{of_what} in this world:", *found["world"]])


RELATE = Command(
    "relate",
    "Decide whether a hypothesis follows from some premises, with countermodels and a proof.",
    'tensornli relate "Every man is mortal." "Socrates is a man." "Socrates is mortal."',
    _relate,
    _show_relate,
    [*command.ORACLE, *command.CONVENTIONS, command.ENCODING],
    ["PREMISE...", "HYPOTHESIS"],
)
