"""Sizes, and tensors that are made of data."""

from tslint.checks.rule import Finding, rule
from tslint.infer.tensors import problems


@rule("TS721", "separate-sizes", "warning")
def separate_sizes(problem: problems.SeparateSizes) -> Finding:
    return Finding(
        f"In eager mode `{problem.callee}` wants a sequence here; only the compiler takes ints",
        "Put them in a tuple",
    )


@rule("TS722", "size-as-list", "warning")
def size_as_list(problem: problems.SizeAsList) -> Finding:
    use = "changed" if problem.is_changed else "joined to a list"
    return Finding(
        f"`{problem.at.text}` is a list only when scripted; in eager mode it cannot be {use}",
        "Wrap it in `list()`",
        ((f"it is {use}", problem.use),),
    )


@rule("TS723", "legacy-size", "warning")
def legacy_size(problem: problems.LegacySize) -> Finding:
    return Finding(
        "In eager mode this makes a tensor of that shape; scripted, a vector that holds the sizes",
        f"Use `torch.empty` with `dtype=torch.{problem.dtype}`",
    )


@rule("TS731", "unreadable-data")
def unreadable_data(problem: problems.UnreadableData) -> Finding:
    message, help = {
        "mixed": (
            "Scripted code cannot make a tensor of mixed numbers: it fails or misreads them",
            "Write them all as floats, or all as ints",
        ),
        "tuples": ("Scripted code cannot make a tensor of rows that are tuples", "Use lists"),
        "empty": (
            "`[]` is taken for a list of tensors, of which scripted code cannot make a tensor",
            "Use `torch.zeros(0)`",
        ),
    }[problem.kind]
    return Finding(message, help, (("the tensor is made", problem.at.at(problem.call)),))


@rule("TS732", "tensor-from-tensors")
def tensor_from_tensors(problem: problems.TensorFromTensors) -> Finding:
    data = problem.at.at(problem.data).text
    match problem.kind:
        case "tensor":
            return Finding(
                f"When scripted, this does not copy `{data}` but turns it into one float",
                "Copy it with `.detach().clone()`",
                severity="warning",
            )
        case "item":
            return Finding(
                f"When scripted, `{data}` is passed as a float, so the tensor is float32",
                f"Wrap it in `{problem.items[0][1]}()`",
                severity="warning",
            )
        case "items":
            return Finding(
                "Scripted code cannot make a tensor of a list of `item()` results",
                "Wrap each in `float()` or `int()`",
            )
    return Finding("Scripted code cannot make a tensor of a list of tensors", "Use `torch.stack`")


@rule("TS733", "rounded-data", "warning")
def rounded_data(problem: problems.RoundedData) -> Finding:
    return Finding(
        "When scripted, floats pass through float32 on their way into this float64 tensor",
        "Use `torch.full` for one number; for more, make the tensor in `__init__`",
    )


@rule("TS734", "tolist-dtype")
def tolist_dtype(problem: problems.ListedAs) -> Finding:
    wanted = {"bool": "bool", "int": "int64", "float": "floating-point"}[problem.kind]
    return Finding(
        f"When scripted, `tolist()` gives {problem.kind}s only of a tensor that is {wanted};"
        f" this one is {problem.tensor.dtype or 'not'}",
        "Convert the tensor first, or correct the annotation",
    )
