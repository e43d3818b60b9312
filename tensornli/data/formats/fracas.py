"""The FraCaS suite in MacCartney's XML. The last word of a section's title is the `split` of its problems."""

from xml.etree import ElementTree

from tensornli.base.errors import InputError
from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile

_LABELS = {"yes": "entailment", "no": "contradiction", "unknown": "neutral", "undef": "-"}


def read_problems(file: TextFile) -> FileRows:
    """Joins each problem's premises into one text. A problem without an agreed answer gets no label."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start", "end"])
    rows, section, begins_at = [], "", 0
    try:
        for number, line in enumerate(file.lines, 1):
            parser.feed(line + "\n")
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, ElementTree.Element)
                if element.tag == "problem" and event == "start":
                    begins_at = number
                elif element.tag == "problem":
                    rows.append(_row(element, file.path, begins_at, section))
                elif event == "end" and element.get("class") == "section":
                    section = _text(element).rpartition(" ")[2].lower()
        parser.close()
    except ElementTree.ParseError as error:
        raise InputError(f"{file.path}:{error.position[0]}: not valid XML: {error.msg}") from None
    return FileRows(file.path, "FraCaS problems", rows, named_columns=True, plain_text=True)


def _row(problem: ElementTree.Element, path: str, line: int, section: str) -> Row:
    answer = problem.get("fracas_answer")
    if answer not in _LABELS:
        raise InputError(f"{path}:{line}: fracas_answer must be one of {', '.join(_LABELS)}, not {answer!r}")
    premises, hypothesis = (" ".join(map(_text, problem.iter(tag))) for tag in ("p", "h"))
    return Row(line, _LABELS[answer], (premises, hypothesis), section)


def _text(element: ElementTree.Element) -> str:
    return " ".join("".join(element.itertext()).split())


FRACAS = FileFormat(
    read_problems,
    recognises=lambda lines: any(line.lstrip().startswith("<fracas-problems") for line in lines),
)
