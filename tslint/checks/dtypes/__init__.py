"""TS7xx: dtypes, fill values and sizes."""

from collections.abc import Iterator

from tslint.checks.rule import finder
from tslint.infer.problems import Problem
from tslint.infer.script.units import Compiled
from tslint.infer.tensors import arithmetic, data, fills, flow, sizes, spelling

_VERSION_RULE = {"TS703", "version-dependent-dtype"}


@finder
def dtype_problems(compiled: Compiled) -> Iterator[Problem]:
    inferred = flow.infer(compiled)
    requested = not _VERSION_RULE.isdisjoint(inferred.program.project.settings.select)
    yield from arithmetic.failures(inferred)
    yield from arithmetic.factory_differences(inferred)
    yield from arithmetic.version_differences(inferred, requested=requested)
    yield from fills.misfits(inferred)
    yield from spelling.misspelled(inferred)
    yield from spelling.misused(inferred)
    yield from sizes.size_forms(inferred)
    yield from sizes.sizes_as_lists(inferred)
    yield from data.odd_data(inferred)
