"""Reads the pprof files that the product writes, sharing no code with it."""
import gzip
from dataclasses import dataclass
from pathlib import Path


def varints(data):
    number = shift = 0
    for byte in data:
        number += (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield number
            number = shift = 0


class Message:
    def __init__(self, data):
        self.fields = {}
        stream = iter(data)
        numbers = varints(stream)
        for tag in numbers:
            value = next(numbers)
            if tag % 8 == 2:
                value = bytes(next(stream) for _ in range(value))
            self.fields.setdefault(tag // 8, []).append(value)

    def __getitem__(self, field):
        return self.fields.get(field, [0])[-1]

    def children(self, field):
        return [Message(data) for data in self.fields.get(field, [])]

    def numbers(self, field):
        return [
            number
            for value in self.fields.get(field, [])
            for number in (varints(value) if isinstance(value, bytes) else [value])
        ]


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int
    module: str


@dataclass
class Sample:
    frames: list  # Leaf first.
    values: dict
    labels: dict

    @property
    def functions(self):
        return [frame.function for frame in self.frames]


class Profile:
    def __init__(self, path):
        top = Message(gzip.decompress(Path(path).read_bytes()))
        text = [data.decode() for data in top.fields[6]]
        self.types = [text[kind[1]] for kind in top.children(1)]
        self.default_type = text[top[14]]
        self.duration = top[10] / 1e9
        self.comments = [text[index] for index in top.numbers(13)]
        modules = {mapping[1]: Path(text[mapping[5]]).name for mapping in top.children(3)}
        functions = {function[1]: function for function in top.children(5)}
        frames = {}
        for location in top.children(4):
            (line,) = location.children(4)
            function = functions[line[1]]
            frames[location[1]] = Frame(
                text[function[2]],
                Path(text[function[4]]).name,
                line[2],
                modules.get(location[2], ""),
            )
        self.samples = [
            Sample(
                [frames[number] for number in sample.numbers(1)],
                dict(zip(self.types, sample.numbers(2))),
                {text[label[1]]: text[label[2]] or label[3] for label in sample.children(3)},
            )
            for sample in top.children(2)
        ]

    @property
    def warnings(self):
        return "\n".join(line for line in self.comments if line.startswith("warning="))

    def select(self, *functions, site=None, **labels):
        """The samples that hold all of these functions, the (file, line) and the labels."""
        return [
            sample
            for sample in self.samples
            if set(functions) <= set(sample.functions)
            and (site is None or site in ((frame.file, frame.line) for frame in sample.frames))
            and labels.items() <= sample.labels.items()
        ]

    def total(self, metric, *functions, **conditions):
        return sum(sample.values[metric] for sample in self.select(*functions, **conditions))

    def cpu(self, *functions, **conditions):
        return self.total("cpu", *functions, **conditions) / 1e9

    def wall(self, *functions, **conditions):
        return self.total("wall", *functions, **conditions) / 1e9

    def label_values(self, key, *functions):
        return {sample.labels[key] for sample in self.select(*functions)}
