"""The format of the case files, which README.md describes."""

import json
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
MACRO_FILES = sorted((FOLDER / "macros").glob("*.sql"))

CONTINUATION = "  | "
ANSWER = "  => "
REQUIREMENT = "  !! "


@dataclass
class Case:
    line: int
    template: str
    source: list[str]  # as written, with the comments before it
    answer: str = ""
    requirements: list[str] = field(default_factory=list)

    @property
    def expected_text(self) -> str | None:
        """None if rendering must fail."""
        return None if self.answer.startswith("error") else str(json.loads(self.answer))


def find_files(arguments: list[str]) -> list[Path]:
    paths = [Path(argument) for argument in arguments] or [FOLDER]
    return [
        file
        for path in paths
        for file in (sorted(path.rglob("*.txt")) if path.is_dir() else [path])
    ]


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    comments: list[str] = []

    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if line == "" or line.startswith("#"):
            comments.append(line)
        elif line.startswith(CONTINUATION.rstrip()):
            cases[-1].template += "\n" + line.removeprefix(CONTINUATION.rstrip())[1:]
            cases[-1].source.append(line)
        elif line.startswith(ANSWER):
            cases[-1].answer = line.removeprefix(ANSWER)
        elif line.startswith(REQUIREMENT):
            cases[-1].requirements.append(line.removeprefix(REQUIREMENT))
        else:
            template = json.loads(line) if line.startswith('"') else line
            cases.append(Case(number, template, [*comments, line]))
            comments = []
    return cases


def write_cases(path: Path, cases: list[Case]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for case in cases:
            requirements = [REQUIREMENT + text for text in case.requirements]
            print(*case.source, ANSWER + case.answer, *requirements, sep="\n", file=file)
