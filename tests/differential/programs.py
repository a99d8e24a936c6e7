"""Seeded small programs: well typed but for a few slips, or mutations of those without any."""

import ast
import random
import re
from textwrap import indent

import grammar

HOLE = re.compile(r"<([a-zA-Z]+\??)>|\$([a-zA-Z]+)")


def program(seed):
    """Source that defines `target`, a function or a module, and scripts it."""
    dice = random.Random(seed)
    mutate = dice.random() < 0.3
    writer = Writer(dice, slips=0 if mutate else dice.choice([0, 0.02, 0.05]))
    code = writer.module() if dice.random() < 0.4 else writer.function()
    code = mutated(code, dice) if mutate else code
    return (
        f"{grammar.PRELUDE}\n{code}\n\nif __name__ == '__main__':\n    torch.jit.script(target)\n"
    )


class Writer:
    def __init__(self, dice, slips, words=grammar):
        self.words = words
        self.dice = dice
        self.slips = slips
        # What can be read here, with its type.
        self.scope = {}
        self.count = 0
        self.result = dice.choice(list(words.TYPES))
        self.in_module = False

    def slip(self, weight=1):
        return self.dice.random() < self.slips * weight

    def expression(self, kind, depth=2):
        if self.slip(0.5):
            kind = self.dice.choice(list(self.words.TYPES))
        if kind in self.words.RISKY and self.slip():
            return self.fill(self.dice.choice(self.words.RISKY[kind]), depth - 1)
        names = [name for name, found in self.scope.items() if found == kind]
        if depth <= 0 or self.dice.random() < 0.35:
            return self.dice.choice(
                names if names and self.dice.random() < 0.8 else self.words.LEAVES[kind]
            )
        return self.fill(self.dice.choice(self.words.EXPRESSIONS[kind]), depth - 1)

    def fill(self, template, depth=1):
        def part(hole):
            if hole[2]:
                return self.variable(hole[2])
            return f"({self.expression(hole[1], depth)})"

        return HOLE.sub(part, template)

    def variable(self, kind):
        names = [name for name, found in self.scope.items() if found == kind]
        if not names:
            raise LookupError(kind)
        return self.dice.choice(names)

    def fresh(self, kind):
        self.count += 1
        self.scope[f"v{self.count}"] = kind
        return f"v{self.count}"

    def block(self, depth, **narrowed):
        outer = dict(self.scope)
        self.scope |= narrowed
        lines = [self.statement(depth) for _ in range(self.dice.randint(1, 2))]
        self.scope = self.scope if self.slip(3) else outer
        return indent("\n".join(lines), "    ")

    def statement(self, depth):
        makers = [self.assignment] * 3 + [self.simple] * 2 + [self.reassignment]
        makers += [self.branch, self.loop, self.narrowing, self.exit] if depth else []
        makers += [self.layer_use] * 3 if self.in_module else []
        try:
            return self.dice.choice(makers)(depth - 1)
        except LookupError:
            return self.assignment(depth)

    def assignment(self, depth):
        kind = self.dice.choice(["T", "int", *grammar.TYPES])
        value = self.expression(kind)
        annotation = f": {grammar.TYPES[kind]}" if self.dice.random() < 0.25 else ""
        return f"{self.fresh(kind)}{annotation} = {value}"

    def reassignment(self, depth):
        name = self.dice.choice(list(self.scope))
        return f"{name} = {self.expression(self.scope[name])}"

    def simple(self, depth):
        return self.fill(
            self.dice.choice(grammar.RISKY_STATEMENTS if self.slip(4) else grammar.STATEMENTS)
        )

    def layer_use(self, depth):
        return self.fill(
            self.dice.choice(grammar.RISKY_LAYER_USES if self.slip(5) else grammar.LAYER_USES)
        )

    def branch(self, depth):
        test = self.expression(self.dice.choice(["bool"] * 6 + ["int", "T", "ints"]))
        first, second = self.block(depth), self.block(depth)
        if self.dice.random() < 0.5:
            return f"if {test}:\n{first}"
        kind = self.dice.choice(list(grammar.TYPES))
        values = self.expression(kind, 1), self.expression(kind, 1)
        name = self.fresh(kind)
        taken = f"if {test}:\n{first}\n    {name} = {values[0]}"
        return f"{taken}\nelse:\n{second}\n    {name} = {values[1]}"

    def loop(self, depth):
        header, kinds = self.dice.choice(
            [
                ("for {} in range(<int>)", ["int"]),
                ("for {} in <Ts>", ["T"]),
                ("for {} in <pair>", ["int"]),
                ("for {} in <T>", ["T"]),
                ("for {}, {} in enumerate(<floats>)", ["int", "float"]),
                ("for {}, {} in zip(<ints>, <Ts>)", ["int", "T"]),
                ("for {}, {} in <table>.items()", ["str", "T"]),
                ("while <int> > 9", []),
                ("with torch.no_grad()", []),
            ]
        )
        self.count += 2
        names = {f"v{self.count - index}": kind for index, kind in enumerate(kinds)}
        return f"{self.fill(header.format(*names))}:\n{self.block(depth, **names)}"

    def narrowing(self, depth):
        kind = self.dice.choice(["T?", "int?", "either"])
        name = self.variable(kind)
        if kind == "either":
            return f"if isinstance({name}, int):\n{self.block(depth, **{name: 'int'})}"
        form = self.dice.randrange(4)
        if form == 0:
            return f"if {name} is not None:\n{self.block(depth, **{name: kind[:-1]})}"
        value = self.expression(kind[:-1], 1)
        self.scope[name] = kind[:-1]
        if form == 1:
            return f"if {name} is None:\n    {name} = {value}"
        return (
            f"assert {name} is not None"
            if form == 2
            else f"if {name} is None:\n    raise ValueError('none')"
        )

    def exit(self, depth):
        return f"if {self.expression('bool', 1)}:\n    return {self.expression(self.result, 1)}"

    def function(self, name="target", first=()):
        parameters, defaults = [*first, "x"], []
        self.scope["x"] = "T"
        for kind in self.dice.sample(list(grammar.TYPES), self.dice.randint(1, 4)):
            text = self.fresh(kind) + ("" if self.slip(2) else f": {grammar.TYPES[kind]}")
            if kind in ("int", "float", "bool", "str", "pair") and self.dice.random() < 0.3:
                defaults.append(f"{text} = {grammar.LEAVES[kind][0]}")
            elif kind.endswith("?") or self.slip():
                defaults.append(f"{text} = None")
            else:
                parameters.append(text)
        lines = [self.statement(2) for _ in range(self.dice.randint(1, 4))]
        lines.append(f"return {self.expression(self.result)}")
        returns = f" -> {grammar.TYPES[self.result]}" if self.dice.random() < 0.4 else ""
        body = indent("\n".join(lines), "    ")
        return f"def {name}({', '.join(parameters + defaults)}){returns}:\n{body}"

    def module(self):
        dice, self.in_module = self.dice, True
        declared, assigned = ["LIMIT = 3"], ["super().__init__()", "self.flag = flag"]
        declared += dice.choice([[], [], ["flag: Final[bool]"], ["__constants__ = ['flag']"]])
        for index, kind in enumerate(dice.sample(list(grammar.ATTRIBUTES), 3)):
            values = grammar.RISKY_ATTRIBUTES if self.slip(4) else grammar.ATTRIBUTES[kind]
            assigned.append(f"self.a{index} = {dice.choice(values)}")
            declared += [f"a{index}: {grammar.TYPES[kind]}"] * (dice.random() < 0.2)
            self.scope[f"self.a{index}"] = kind
        layer = (
            f"self.layer = {dice.choice(grammar.RISKY_LAYERS if self.slip(6) else grammar.LAYERS)}"
        )
        assigned.append(f"if flag:\n    {layer}" if self.slip(6) else layer)
        modules = [each for each in grammar.LAYERS if each.startswith(("nn.", "Inner"))]
        listed = ", ".join(dice.sample(modules, dice.randint(1, 3)))
        container = dice.choice(["nn.ModuleList([{}])", "nn.Sequential({})"])
        assigned.append(f"self.layers = {container.format(listed)}")
        members = [
            "\n".join(declared),
            "def __init__(self, width, flag):\n" + indent("\n".join(assigned), "    "),
            "def helper(self, x, n: int):\n    return x * n",
            self.function("forward", ["self"]),
        ]
        body = indent("\n\n".join(members), "    ")
        return f"class Model(nn.Module):\n{body}\n\n\ntarget = Model(2, {dice.random() < 0.5})"


def mutated(code, dice):
    """The code with one small edit, of the kind that a person makes."""
    tree = ast.parse(code)
    function = next(n for n in ast.walk(tree) if getattr(n, "name", "") in ("target", "forward"))
    nodes = list(ast.walk(function))
    names = [node.id for node in nodes if isinstance(node, ast.Name) and node.id[0] in "vx"]
    for node in dice.sample(nodes, len(nodes)):
        match node:
            case ast.Constant(int() | float() | str()):
                node.value = dice.choice([1, 2.5, "a", None, True])
            case ast.Name(name, ast.Load()) if name in names:
                node.id = dice.choice(names)
            case ast.arg(annotation=ast.expr()):
                node.annotation = None
            case ast.BinOp():
                node.op = dice.choice([ast.Add(), ast.Mult(), ast.Div(), ast.Pow(), ast.Sub()])
            case ast.Call(args=[_, *_]):
                node.args = dice.choice(
                    [node.args[:-1], node.args + node.args[-1:], node.args[::-1]]
                )
            case ast.keyword(str(name)):
                node.arg = dice.choice([name + "s", name[::-1], "dim"])
            case ast.If(orelse=[_, *_]):
                node.orelse = []
            case ast.FunctionDef(body=[_, _, *_]):
                del node.body[dice.randrange(len(node.body))]
            case _:
                continue
        break
    return ast.unparse(tree)
