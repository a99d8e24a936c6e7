"""What the generated programs are made of. `<int>` in a template is an expression of that type."""

TYPES = {
    "T": "Tensor",
    "int": "int",
    "float": "float",
    "bool": "bool",
    "str": "str",
    "ints": "List[int]",
    "floats": "List[float]",
    "Ts": "List[Tensor]",
    "pair": "Tuple[int, int]",
    "mixed": "Tuple[Tensor, int]",
    "T?": "Optional[Tensor]",
    "int?": "Optional[int]",
    "table": "Dict[str, Tensor]",
    "counts": "Dict[int, int]",
    "either": "Union[int, str]",
    "point": "Point",
    "box": "Box",
    "mode": "Mode",
}


def split(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(" ; ")]


LEAVES = {
    "T": ["torch.ones(2)", "torch.zeros(2, 3)"],
    "int": ["1", "2", "-1", "3"],
    "float": ["0.5", "2.0", "math.pi"],
    "bool": ["True", "False", "torch.jit.is_scripting()"],
    "str": ["'a'", "'mean'"],
    "ints": ["[1, 2]", "[3]"],
    "floats": ["[0.5, 1.0]"],
    "Ts": ["[torch.ones(1)]"],
    "pair": ["(1, 2)"],
    "mixed": ["(torch.ones(1), 1)"],
    "T?": ["torch.jit.annotate(Optional[Tensor], None)"],
    "int?": ["torch.jit.annotate(Optional[int], None)"],
    "table": ["{'a': torch.ones(1)}"],
    "counts": ["{1: 2}"],
    "either": ["either_of(True)"],
    "point": ["Point(1, 2.0)"],
    "box": ["Box(1)"],
    "mode": ["Mode.A"],
}

EXPRESSIONS = {
    "T": split("""
        <T> + <T> ; <T> * <float> ; <int> - <T> ; <T> / <int> ; <T> @ <T> ; <T> ** <int> ; -<T>
        <T> > <float> ; <T> == <T> ; ~<T> ; <T> & <T> ; <T> % <int> ; <T> // <int> ; <float> / <T>
        <T>.view(<int>, <int>) ; <T>.view(<ints>) ; <T>.reshape(<pair>) ; <T>.view(*<pair>)
        <T>.sum() ; <T>.sum(<int>) ; <T>.sum(dim=<ints>, keepdim=<bool>) ; <T>.mean(<pair>)
        <T>.max(<int>)[0] ; <T>.max(dim=<int>).values ; <T>.float() ; <T>.to(<T>.dtype) ; <T>.t()
        <T>.to(device=<T>.device) ; <T>.clamp(min=<int>) ; <T>.permute(<int>, <int>) ; <T>.T
        <T>.unsqueeze(<int>) ; <T>.expand(<int>, -1) ; <T>.masked_fill(<T>, <float>) ; <T>.data
        <T>.new_zeros(<ints>) ; <T>.type_as(<T>) ; <T>.softmax(dim=<int>) ; <T>.norm(2, <int>)
        <T>.flatten(<int>) ; <T>.repeat(<int>, <int>) ; <T>.topk(<int>).indices ; <T>.std(<int>)
        <T>[<int>] ; <T>[<int>:<int>] ; <T>[:, <int>] ; <T>[..., None] ; <T>[<T>] ; <T>[<ints>]
        <T>[:<int?>] ; <Ts>[<int>] ; <table>[<str>] ; <mixed>[0] ; <table>.get(<str>, <T>)
        torch.cat(<Ts>, <int>) ; torch.stack((<T>, <T>), dim=<int>) ; torch.zeros(<int>, <int>)
        torch.ones(<ints>, dtype=torch.long) ; torch.full(<pair>, <float>) ; torch.arange(<int>)
        torch.tensor(<ints>) ; torch.tensor(<float>) ; torch.where(<T>, <T>, <T>) ; abs(<T>)
        torch.zeros_like(<T>, dtype=<T>.dtype) ; torch.einsum(<str>, <T>, <T>) ; torch.eye(<int>)
        torch.linspace(<float>, <int>, <int>) ; torch.norm(<T>, dim=<int>) ; torch.max(<T>, <T>)
        torch.randint(<int>, <ints>) ; torch.roll(<T>, <int>, <int>) ; torch.linalg.norm(<T>)
        F.relu(<T>, inplace=<bool>) ; F.dropout(<T>, <float>, <bool>) ; F.pad(<T>, <pair>)
        F.linear(<T>, <T>, <T?>) ; F.interpolate(<T>, scale_factor=<float>) ; F.softmax(<T>, <int>)
        F.interpolate(<T>, size=<ints>, mode=<str>) ; F.max_pool2d(<T>, <int>) ; F.gelu(<T>)
        F.conv2d(<T>, <T>, <T?>, <int>, <pair>) ; F.normalize(<T>, p=<float>) ; F.one_hot(<T>)
        F.layer_norm(<T>, <ints>) ; F.adaptive_avg_pool2d(<T>, <pair>) ; scaled(<T>, <float>)
        scaled(<T>, by=<float>) ; scaled(<T>) ; filled(<T>, <T?>) ; untyped(<T>) ; <Ts>.pop()
        <T> if <bool> else <T>
    """),
    "int": split("""
        <int> + <int> ; <int> * <int> ; <int> // 2 ; <int> % 3 ; -<int> ; <int> << 1 ; <int> & 1
        <T>.size(<int>) ; <T>.shape[<int>] ; <T>.dim() ; <T>.numel() ; <T>.ndim ; int(<T>)
        len(<ints>) ; len(<T>) ; len(<str>) ; len(<pair>) ; len(<table>) ; int(<float>)
        <ints>[<int>] ; <pair>[0] ; <pair>[<int>] ; <mixed>[1] ; <counts>[<int>] ; sum(<ints>)
        max(<int>, <int>) ; min(<ints>) ; abs(<int>) ; math.floor(<float>) ; math.ceil(<float>)
        <ints>.index(<int>) ; <str>.find(<str>) ; <point>.x ; <box>.size ; <box>.grown(<int>)
        <mode>.value ; <int> if <bool> else <int> ; or_zero(<int?>) ; int(<T>.item())
        <counts>.get(<int>, 0) ; ord(<str>) ; divmod(<int>, 2)[0] ; int(<bool>)
    """),
    "float": split("""
        <float> + <int> ; <float> * <float> ; <int> / 2 ; <int> ** 2 ; float(<T>) ; float(<int>)
        math.sqrt(<int>) ; math.log(<float>) ; max(<float>, <float>) ; <floats>[<int>]
        round(<float>) ; <point>.y ; sum(<floats>) ; float('inf') ; <float> if <bool> else <float>
    """),
    "bool": split("""
        <int> < <int> ; <float> >= <int> ; <str> == <str> ; not <bool> ; <bool> and <bool>
        <bool> or <bool> ; <T?> is None ; <int?> is not None ; <int> in <ints> ; <str> in <table>
        <int> not in <pair> ; bool(<T>) ; <T>.is_cuda ; <ints> == <ints> ; <int> < <int> <= <int>
        isinstance(<either>, int) ; isinstance(<T>, Tensor) ; <str>.startswith(<str>) ; not <ints>
        <mode> == Mode.B ; any([<bool>, <bool>]) ; <T>.dtype == torch.float32 ; <T> is None
        <T>.shape == <pair> ; torch.equal(<T>, <T>) ; <str> in ['a', 'b'] ; bool(<int>)
    """),
    "str": split("""
        <str> + <str> ; str(<int>) ; <str>.lower() ; '{}'.format(<int>) ; '-'.join([<str>, <str>])
        <str>[<int>:] ; <mode>.name ; <T>.device.type ; 'n%d' % <int> ; <str>.split(<str>)[0]
    """),
    "ints": split("""
        [<int>, <int>] ; <T>.shape ; <T>.size() ; list(<T>.shape) ; <ints> + <ints> ; <ints> * <int>
        <ints>[<int>:] ; <ints>[::-1] ; [k + <int> for k in <ints>] ; list(range(<int>))
        [k.dim() for k in <Ts>] ; sorted(<ints>) ; list(<pair>) ; <ints> + <pair> ; [*<pair>, 1]
        list(<counts>.keys()) ; [k for k, _ in enumerate(<Ts>)] ; <ints>.copy()
    """),
    "floats": split("[<float>, <float>] ; [k / 2 for k in <ints>] ; <floats> + <floats>"),
    "Ts": split("""
        [<T>, <T>] ; <T>.chunk(<int>) ; <T>.split(<ints>, <int>) ; <T>.unbind(<int>) ; <Ts> + <Ts>
        [k * <int> for k in <Ts>] ; list(<table>.values()) ; [j + k for j, k in zip(<Ts>, <Ts>)]
        <Ts>[1:] ; torch.meshgrid(<T>, <T>, indexing='ij')
    """),
    "pair": split(
        "(<int>, <int>) ; (<int>,) + (<int>,) ; (1, <int>, <int>)[1:] ; divmod(<int>, 2)"
    ),
    "mixed": ["(<T>, <int>)", "both(<T>)"],
    "T?": ["<T> if <bool> else None", "<table>.get(<str>)"],
    "int?": ["None if <bool> else <int>", "<counts>.get(<int>)"],
    "table": split("{<str>: <T>} ; dict(a=<T>) ; {str(k): <T> for k in <ints>} ; <table>.copy()"),
    "counts": ["{<int>: <int>}", "{k: k for k in range(<int>)}"],
    "either": ["either_of(<bool>)"],
    "point": ["Point(<int>, <float>)", "Point(y=<float>, x=<int>)"],
    "box": ["Box(<int>)"],
    "mode": ["Mode.A if <bool> else Mode.B"],
}

# Ordinary Python that the compiler may or may not take.
RISKY = {
    "T": split("""
        <T>.bool() ; <T>.view(*<ints>) ; <T>.sum(axis=1) ; torch.Tensor(<ints>) ; <T>.new(<int>)
        torch.from_numpy(np.ones(2)) ; nn.ReLU()(<T>) ; sum(<Ts>) ; <T>[..., <ints>] ; <T>.grad
        torch.zeros(2, requires_grad=True) ; <T>.norm(dim=1) ; F.dropout(<T>, 0) ; <T>[<pair>]
        torch.FloatTensor(<ints>) ; <T>.type(torch.FloatTensor) ; <T>.cuda() ; torch.zeros(<T>)
        <T>.view([<T>, 1]) ; <T> * SCALE ; <T>.unique() ; <T>.flip(<int>) ; <T>.to(<str>)
        <T>.item() * <T> ; torch.cat(<T>) ; <T>.softmax() ; <T>.expand(<int>, *<pair>)
    """),
    "int": split("""
        <T>.item() ; round(<float>) ; <int> ** 2 ; <int?> or 1 ; <T>.nelement() ; +<int>
        <ints>.count(<float>) ; len(range(<int>)) ; <mixed>[<int>] ; <pair>[2] ; max(<pair>)
        math.prod(<ints>) ; <either> ; <point>[0] ; <box>.missing ; hash(<str>) ; <bool> + <bool>
    """),
    "float": split("np.sqrt(<float>) ; np.pi ; round(<float>, 1) ; torch.finfo().eps ; <int>"),
    "bool": split("""
        <T?> == None ; <int?> == 1 ; <int> in {1, 2} ; type(<T>) is Tensor ; not <T?> ; not <pair>
        torch.is_tensor(<T>) ; hasattr(<point>, 'x') ; <mode> is Mode.A ; <pair> == <pair>
        <int> in range(3) ; <str> < <str> ; <table> == <table> ; <float> in <ints> ; <T>
    """),
    "str": split("<str> * 2 ; repr(<int>) ; str(<ints>) ; '{a}'.format(a=1)"),
    "ints": split("""
        [] ; <T>.tolist() ; [k for k in <ints> if k] ; list(reversed(<ints>)) ; [<int>, <float>]
        list(map(int, <floats>)) ; <pair> ; [k for k in <pair>] ; [*<ints>] ; range(<int>)
    """),
    "Ts": split("[] ; [<T>, None] ; list(<T>) ; (<T>, <T>) ; <T>.tolist()"),
    "pair": split("tuple(<ints>) ; <T>.shape[2:] ; <pair> * 1 ; <pair>[::-1] ; tuple(<pair>)"),
    "T?": ["None", "<T>"],
    "int?": ["None", "<int>"],
    "table": ["{}", "{'a': <T>, 'b': <int>}"],
    "counts": ["{}", "dict()"],
}

# `$int` is an existing variable of that type.
STATEMENTS = split("""
    $T += <T> ; $T *= <float> ; $int += <int> ; $float *= <int> ; $T[<int>] = <T> ; $T[:, 0] = <int>
    $T[<T>] = <float> ; $ints.append(<int>) ; $Ts.append(<T>) ; $ints += <ints> ; $str += <str>
    $table[<str>] = <T> ; $counts[<int>] = <int> ; $ints[<int>] += <int> ; $Ts.extend(<Ts>)
    $ints.insert(0, <int>) ; assert <bool>, <str> ; print(<T>, <int>) ; $T.add_(<int>) ; pass
    $box.size = <int> ; $T[<int>] += <T> ; del $counts[<int>] ; $floats.sort() ; $int -= 1
    $int, $T = <int>, <T> ; $T, $int = <mixed> ; $int, _ = <ints> ; $table.update(<table>)
""")
RISKY_STATEMENTS = split("""
    $int //= 2 ; $int += <float> ; $int += <T> ; $T.data = <T> ; $T, _ = <T> ; $pair[0] = 1
    $ints[0:1] = <ints> ; $int, *_ = <ints> ; $int, *_ = <pair> ; $int /= 2 ; $point.x = 1
    $ints.append(<T>) ; $T[0] = <ints> ; $box.extra = 1 ; $T = None ; $float = <int> ; $ints = []
    $T |= <T> ; $T **= 2 ; $str = <int> ; import os ; lambda: 1 ; $T.requires_grad = True
""")

# Attributes of a module: the type that `self.name` has, and ways to set it.
ATTRIBUTES = {
    "T": split("nn.Parameter(torch.ones(2)) ; torch.zeros(2) ; torch.ones(2) * 2"),
    "int": split("2 ; width ; width // 2 ; len([1, 2])"),
    "float": split("0.5 ; width / 2 ; np.sqrt(2) ; math.log(2)"),
    "bool": split("True ; False ; flag ; width > 1 ; not flag"),
    "str": ["'a'"],
    "ints": split("[1, 2] ; [width] * 2 ; list(range(2))"),
    "pair": split("(1, 2) ; (width, width)"),
    "Ts": ["[torch.ones(1)]"],
    "table": ["{'a': torch.ones(1)}"],
    "box": ["Box(2)"],
    "mode": ["Mode.B"],
}
RISKY_ATTRIBUTES = split("""
    None ; [] ; {} ; np.ones(2) ; np.prod([1, 2]) ; {1, 2} ; [1, 2.0] ; lambda v: v ; range(2)
    [nn.ReLU()] ; 1 ; 1.0 ; (1, 'a') ; Point(1, 2.0)
""")
LAYERS = split("""
    nn.Linear(width, 2) ; nn.ReLU() ; nn.Conv2d(1, 2, 3, bias=flag) ; nn.BatchNorm1d(2) ; Inner()
    nn.Sequential(nn.Linear(2, 2), nn.Tanh()) ; nn.Dropout(0.1) ; nn.Identity() ; nn.LayerNorm(2)
    torch.tanh ; F.relu ; untyped ; nn.Upsample(scale_factor=2) ; nn.MaxPool2d(2) ; Inner(flag)
""")
RISKY_LAYERS = split("""
    None ; nn.Dropout(0) ; nn.LSTM(2, 2) ; lambda v: v ; nn.ModuleList([nn.ReLU()]) ; nn.Module()
    nn.utils.weight_norm(nn.Linear(2, 2)) ; nn.Linear(np.prod([2]), 2) ; nn.LeakyReLU(1)
    nn.Sequential(nn.GRU(2, 2), nn.ReLU()) ; functools.partial(F.relu) ; nn.Bilinear(2, 2, 2)
    nn.ReLU() if flag else None ; nn.MaxPool2d(2, return_indices=True) ; nn.DataParallel(Inner())
""")
# Each of these stands for statements that use `self.layer` or the container `self.layers`.
LAYER_USES = [
    "$T = self.layer(<T>)",
    "$T = self.layer.forward(<T>)",
    "if self.layer is not None:\n    $T = self.layer(<T>)",
    "if hasattr(self, 'layer'):\n    $T = self.layer(<T>)",
    "if self.flag:\n    $T = self.layer(<T>)",
    "for block in self.layers:\n    $T = block(<T>)",
    "for index, part in enumerate(self.layers):\n    $T = part(<T>) * index",
    "for one, other in zip(self.layers, self.layers):\n    $T = one(other(<T>))",
    "$T = self.layers[-1](<T>) * len(self.layers)",
    "$T = torch.cat([each(<T>) for each in self.layers])",
    "$T = self.helper(<T>, <int>)",
    "if self.training:\n    $T = <T>",
]
RISKY_LAYER_USES = [
    "if self.layer:\n    $T = self.layer(<T>)",
    "$T = self.layers[<int>](<T>)",
    "for rest in self.layers[1:]:\n    $T = rest(<T>)",
    "for rest in self.layers[1:]:\n    $T = rest.forward(<T>)",
    "for item, size in zip(self.layers, <ints>):\n    $T = item(<T>)",
    "for step in self.layers:\n    if <bool>:\n        break",
    "$T = self.layers(<T>)",
    "$T = self.layer.weight",
    "$T = self.layer.bias + 1",
    "self.cache = <T>",
    "$T = getattr(self, <str>)",
    "$T = super().forward(<T>)",
    "$T = self.layer(<T>, <T>)",
    "$int = self.LIMIT",
]

PRELUDE = """\
import enum
import functools
import math
from typing import Dict, Final, List, NamedTuple, Optional, Tuple, Union

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

SCALE = 2.0


class Point(NamedTuple):
    x: int
    y: float


class Mode(enum.Enum):
    A = 1
    B = 2


class Box:
    def __init__(self, size: int):
        self.size = size

    def grown(self, by: int) -> int:
        return self.size + by


class Inner(nn.Module):
    def __init__(self, scale=False):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1)) if scale else None

    def forward(self, x):
        return x if self.gain is None else x * self.gain


def scaled(x, by: float = 2.0):
    return x * by


def filled(x, fill: Optional[Tensor]):
    return x if fill is None else fill


def untyped(x):
    return x + 1


def both(x):
    return x, x.dim()


def or_zero(n: Optional[int]) -> int:
    return 0 if n is None else n


def either_of(flag: bool) -> Union[int, str]:
    if flag:
        return 1
    return "one"

"""
