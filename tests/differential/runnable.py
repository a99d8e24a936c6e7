"""Seeded programs that mostly run, so that the two modes can be compared by their results.

`V` is a vector of three numbers and `S` a tensor without dimensions, each of any dtype.
"""

import random
import sys
from textwrap import indent

from grammar import split
from programs import Writer

TYPES = ("V", "S", "int", "float", "bool", "ints")
RISKY = {}

LEAVES = {
    "V": split("""
        x.float() ; x.float() ; x.float() ; x.long() ; x.long() ; (x > 0) ; x.double() ; x.int()
        torch.arange(3) ; torch.ones(3)
    """),
    "S": split("x.float().sum() ; x.argmax() ; torch.tensor(2.5) ; torch.tensor(2)"),
    "int": split("2 ; 3 ; -3 ; n"),
    "float": split("0.5 ; 2.0 ; -1.5 ; r"),
    "bool": split("True ; False ; flag"),
    "ints": split("[2, 0] ; [1, 2, 0]"),
}

_SIGNS = "+ - * / // % **".split()
_PAIRS = split("<V> {} <V> ; <V> {} <S> ; <V> {} <int> ; <V> {} <float> ; <V> {} <bool>")
_MIRRORED = split("<int> {} <V> ; <float> {} <V> ; <bool> {} <V>")

EXPRESSIONS = {
    "V": [pair.format(sign) for sign in (*_SIGNS, ">", "==", "&") for pair in _PAIRS + _MIRRORED]
    + 3
    * split("""
        -<V> ; ~<V> ; abs(<V>) ; <V>.clamp(min=<int>) ; <V>.clamp(max=<float>) ; <V>.cumsum(0)
        torch.where(<V> > 0, <V>, <V>) ; torch.where(<V> > 0, <float>, <int>) ; <V>.softmax(0)
        torch.full([3], <int>) ; torch.full([3], <float>) ; torch.full([3], <bool>) ; <V>.sqrt()
        torch.full_like(<V>, <float>) ; <V>.new_full([3], <int>) ; <V>.masked_fill(x > 0, <float>)
        torch.tensor([<int>, <int>, <int>]) ; torch.tensor([<float>, <float>, <float>])
        torch.tensor([<bool>, <bool>, <bool>]) ; torch.arange(3) * <float> ; <V>[[2, 0, 1]]
        torch.stack([<S>, <S>, <S>]) ; torch.linspace(<int>, <float>, 3) ; torch.max(<V>, <V>)
        <V>.type_as(<V>) ; <V>.round() ; torch.div(<V>, <int>, rounding_mode='floor') ; <V>.flip(0)
        <V> if <bool> else <V> ; <V>.add(<V>, alpha=<int>) ; torch.pow(<int>, <V>) ; <V>.sign()
    """),
    "S": split("""
        <V>.sum() ; <V>.max() ; <V>.mean() ; <V>[1] ; <V>.any() ; <S> + <S> ; <S> * <float>
        <int> - <S> ; <float> / <S> ; torch.tensor(<int>) ; torch.tensor(<float>) ; sum(<V>)
        torch.tensor(<bool>) ; <V> @ <V> ; abs(<S>) ; <V>.norm() ; <V>.prod()
    """),
    "int": [f"<int> {sign} <int>" for sign in "+ - * // % & |".split()]
    + split("""
        int(<S>) ; int(<float>) ; int(<bool>) ; len(<V>) ; <V>.size(0) ; max(<int>, <int>) ; -<int>
        abs(<int>) ; math.floor(<float>) ; math.ceil(<float>) ; sum(<ints>) ; min(<ints>) ; ~<int>
        <ints>[-1] ; round(<float>) ; <int> ** 2 ; <int> or <int> ; <int> >> 1 ; len(<ints>)
        divmod(<int>, <int>)[1] ; int(<S>.item()) ; <int> if <bool> else <int> ; pow(<int>, 2)
    """),
    "float": [f"<float> {sign} <{kind}>" for sign in _SIGNS for kind in ("int", "float")]
    + split("""
        <int> / <int> ; float(<S>) ; float(<int>) ; math.sqrt(<int>) ; max(<float>, <int>)
        math.fabs(<int>) ; abs(<float>) ; <S>.item() ; math.pow(<int>, 2) ; <int> * <float>
        math.fmod(<int>, <int>) ; math.copysign(<float>, <int>) ; <int> // <float> ; math.exp(<S>)
    """),
    "bool": split("""
        <int> < <float> ; <int> == <int> ; not <int> ; bool(<S>) ; <bool> and <bool> ; not <S>
        <bool> or <bool> ; <int> in <ints> ; <ints> == <ints> ; <V>.shape == (3,) ; bool(<float>)
        <V>.dtype == torch.float32 ; <V>.is_floating_point() ; isinstance(<int>, int) ; all(<ints>)
        torch.equal(<V>, <V>) ; <bool> == <bool> ; <bool> & <bool> ; <int> < <int> < <int>
    """),
    "ints": split("""
        [<int>, <int>] ; <ints> + <ints> ; <ints>[::-1] ; <ints>[1:] ; sorted(<ints>) ; <ints> * 2
        list(range(<int>)) ; [k * <int> for k in <ints>] ; list(<V>.shape) ; list(<ints>)
    """),
}

STATEMENTS = [
    f"{target} {sign}= <{kind}>"
    for sign in "+ - * / % ** |".split()
    for target, kinds in [("$V", "V S int float"), ("$V[1:]", "int float"), ("$V[0]", "S int")]
    for kind in kinds.split()
] + 2 * split("""
    $int += <int> ; $int += <S> ; $float += <S> ; $float *= <int> ; $float += <S>.item()
    $int += <S>.item() ; $V[0] = <int> ; $V[1] = <float> ; $V[2] = <bool> ; $V[0] = <S>
    $V[x > 0] = <float> ; $V[:] = <V> ; $V[[0, 2]] = <int> ; $V[[0, 0]] += <int> ; $V.fill_(<float>)
    $V.add_(<V>) ; $V.mul_(<float>) ; $V.clamp_(min=<float>) ; $V.copy_(<V>) ; $V[x > 0] += <int>
    $ints.append(<int>) ; $ints += <ints> ; $ints[0] = <int> ; $ints[0] += <int> ; $ints.sort()
    $int = <int> ; $float = <float> ; $V = <V> ; $S = <S> ; $S += <S> ; $ints *= 2 ; $int %= <int>
""")

TEMPLATE = """\
import math

import torch


def target(x, n: int, r: float, flag: bool):
{body}


def example():
    return [
        (target, (torch.tensor([1.5, -2.25, 3.0]), 2, 0.75, True)),
        (target, (torch.tensor([-4.5, 7.0, 1.25]), -5, -2.5, False)),
    ]
"""


def program(seed):
    dice = random.Random(seed)
    writer = Writer(dice, slips=0, words=sys.modules[__name__])
    lines = []
    for _ in range(dice.randint(0, 2)):
        template = dice.choice(STATEMENTS)
        kind = template[1:].partition(" ")[0].partition("[")[0].partition(".")[0]
        value = writer.expression(kind, 1)
        # A cast to the dtype that a tensor has gives the tensor itself.
        lines.append(f"{writer.fresh(kind)} = {f'({value}).clone()' if kind == 'V' else value}")
        statement = writer.fill(template)
        lines.append(dice.choice([statement, f"for _ in range(2):\n    {statement}"]))
    results = [*writer.scope, writer.expression(dice.choice(TYPES), 2 - bool(lines))]
    lines.append(f"return {', '.join(results)}")
    return TEMPLATE.format(body=indent("\n".join(lines), "    "))
