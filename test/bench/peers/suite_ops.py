"""The operators on 2^22 float32 values, into a given output, beside a copy and PyTorch."""

from functools import partial
from pathlib import Path

import numpy as np

from harness import duration, medians, peer, print_table, ratio, require
from sightline import ops


def run(out: Path) -> None:
    rng = np.random.default_rng(0)
    shape = (1, 16, 16, 128, 128)
    a, b = rng.normal(0, 100, (2, *shape)).astype(np.float32)
    condition = rng.random(shape) < 0.5
    coarse = a[:, :, ::2, ::2, ::2].copy()
    target = np.zeros_like(a)
    ours = {
        "floor": partial(ops.floor, a, out=target),
        "max": partial(ops.max, a),
        "select": partial(ops.select, condition, a, b, out=target),
        "upsample 2x": partial(ops.upsample_nearest3d, coarse, shape[2:], out=target),
    }
    theirs = {}
    if torch := peer("torch"):
        t_a, t_b, t_condition, t_coarse = map(torch.from_numpy, (a, b, condition, coarse))
        t_target = torch.from_numpy(np.zeros_like(a))
        upsample = torch.ops.aten.upsample_nearest3d.out
        theirs = {
            "floor": partial(torch.floor, t_a, out=t_target),
            "max": t_a.max,
            "select": partial(torch.where, t_condition, t_a, t_b, out=t_target),
            "upsample 2x": partial(upsample, t_coarse, shape[2:], out=t_target),
        }

    rows = []
    for name, call in ours.items():
        calls = {
            "ours": call,
            "copy": partial(np.copyto, target, a),
            "fill": partial(target.fill, 0),
        }
        if theirs:
            calls["torch"] = theirs[name]
            require(np.array_equal(call(), theirs[name]().numpy()), name)
        times = medians(calls)
        time = times["ours"]
        rows.append(
            [name, duration(time), ratio(time / times["copy"]), ratio(time / times["fill"])]
        )
        rows[-1].append(ratio(times["torch"] / time) if theirs else "")
    print_table("Operators", ["operator", "time", "/ copy", "/ fill", "PyTorch / ours"], rows)
