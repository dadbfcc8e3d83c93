"""The race against high-order finite elements, side by side at equal true error.

The peer takes the best of one and two threads. Our time is `cost.train_seconds`, with nothing set but `tolerance`.
A ratio above 1 means that we are sooner. Run it with --references first, and then on an idle machine.
"""

import argparse
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import numpy as np

import attn_pinn
from attn_pinn import Result
from attn_pinn.solver.results.metrics.cycles import last_cycles
from attn_pinn.solver.spec.cases.cylinders import Cylinder, CylinderChannel
from benchmarks.channels import five_squares, made_up
from benchmarks.ladder import attempt, channel_reference, cheapest_mesh, reference_for
from benchmarks.peers.fem import Json, Peer
from benchmarks.references import Reference, forces_of
from benchmarks.table import header, row

TARGETS = (1e-3, 1e-5)
LOOSENINGS = (30, 10, 3, 1, 0.3, 0.1, 0.03)
"""Our ladder of tolerances for a channel, as multiples of the target."""
WARM_UP_SEED = 0
TRIAL_STEPS = 200
"""Of a march, to find the peer's better number of threads."""

# The values of Nabh (1998) and of FeatFlow for the benchmarks of Schäfer and Turek (1996).
DRAG_2D1, PEAK_LIFT_2D2 = 5.57953523384, 0.98657
DRAG_TARGET = 2e-6

# The peer's settings that were chosen by hand, as the cheapest found that serve.
PEER_2D1 = {"mesh": {"order": 6, "size": 0.2, "body_size": 0.03}, "continuation": []}
PEER_2D2 = {
    "mesh": {"order": 6, "size": 0.12, "body_size": 0.03, "grading": 0.25},
    "steps": 20_000,
    "grad_div": 0.02,
}
PEER_2D2_BY_LIFT_ERROR = {
    3e-3: PEER_2D2,
    5e-4: PEER_2D2 | {"mesh": PEER_2D2["mesh"] | {"order": 8}, "steps": 35_000},
}
WAKE = [[x, y, 0.9 + 0.08 * x] for x in range(1, 24) for y in (-1, 0, 1)]
PEER_OPEN = {
    "mesh": {"order": 5, "size": 8, "body_size": 0.3, "spots": WAKE},
    "steps": 12_500,
    "grad_div": 0.2,
}
PEER_CORNERS = {"order": 6, "size": 0.25, "levels": 5}


def solve(problem: Json, tolerance: float | None = None) -> Result:
    output = {"nx": 16, "ny": 16} | ({"nt": 2} if problem["domain"].get("t") else {})
    training = {"tolerance": tolerance} if tolerance else {}
    return attn_pinn.solve({"problem": problem, "training": training, "output": output}, progress=False)


def seconds(result: Result) -> float:
    return result.metrics()["cost"]["train_seconds"]


def velocity_error(result: Result, reference: Reference) -> float:
    found = result.evaluate(reference.x, reference.y)
    return reference.velocity_error(np.array([found["u"], found["v"]]))


def ending(result: Result) -> str:
    metrics = result.metrics()
    return f"`{metrics['verdict']}`, stop `{metrics['stop']}`, check {metrics['cost'].get('check_seconds', 0):.2f} s"


def loosest(
    run: Callable[[float], tuple[Result, float]], tolerances: Iterable[float], target: float
) -> tuple[float, Result, float]:
    """The first tolerance whose error reaches the target, or else the last; its result; and its error."""
    for tolerance in tolerances:
        result, error = run(tolerance)
        if error <= target:
            break
    return tolerance, result, error


def short_street() -> Json:
    return CylinderChannel(reynolds=100, duration=1.5).long_form()


def warm_up() -> None:
    solve(made_up(WARM_UP_SEED)[0], 0.01)
    solve(CylinderChannel(reynolds=20, duration=0.5).long_form(), 0.1)


def _cost_alone(problem: Json, cores: int, warm: bool) -> Json:
    # Before torch is loaded, since it counts the cores then.
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(cores)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    if warm:
        warm_up()
    return solve(problem).metrics()["cost"]


def cost_alone(problem: Json, cores: int, warm: bool) -> Json:
    """Of a default run, in a new process that has so many cores."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_cost_alone, problem, cores, warm).result()


def part_of_march(problem: Json, settings: Json, steps: int) -> tuple[Json, Json]:
    """Its first steps."""
    end = problem["domain"]["t"][1] * steps / settings["steps"]
    return problem | {"domain": problem["domain"] | {"t": [0, end]}}, settings | {"steps": steps}


@dataclass
class Race:
    peers: list[Peer]
    """On one thread, and on two."""
    seeds: range
    targets: list[float]
    street_tolerances: list[float]

    def _best(self, run: Callable[[Peer], Json]) -> Json:
        return min((run(peer) | {"threads": peer.threads} for peer in self.peers), key=lambda a: a["seconds"])

    def _street(self, problem: Json, settings: Json) -> tuple[float, Json]:
        """The peer's seconds, and the last cycles of its coefficients."""
        start, trial = part_of_march(problem, settings, TRIAL_STEPS)
        peer = min(self.peers, key=lambda peer: peer.ask("march", start, **trial)["seconds"])
        answer, (length, speed) = peer.ask("march", problem, **settings), problem["scales"].values()
        coefficients = 2 * np.array(answer["forces"]["cylinder"]) / (speed**2 * length)
        return answer["seconds"], last_cycles(np.array(answer["t"]) * speed / length, *coefficients)

    def _channel(self, seed: int, target: float) -> list[float]:
        reference, runs = channel_reference(seed), {}
        mesh = cheapest_mesh(self.peers[0], reference, target)
        theirs = self._best(lambda peer: attempt(peer, reference, mesh))

        def run(tolerance: float) -> tuple[Result, float]:
            if tolerance not in runs:
                result = solve(reference.problem, tolerance)
                runs[tolerance] = result, velocity_error(result, reference)
            return runs[tolerance]

        tolerance, ours, error = loosest(run, [factor * target for factor in LOOSENINGS], target)
        asked, asked_error = run(target)
        ratio = theirs["seconds"] / seconds(ours) if error <= target else 0
        figures = [
            theirs["seconds"],
            theirs["error"],
            seconds(ours),
            error,
            ratio,
            seconds(asked),
            asked_error,
        ]
        settings = f"{tuple(mesh.values())} on {theirs['threads']}"
        row([seed, settings, f"{tolerance:.0e}", *(f"{figure:.3g}" for figure in figures)])
        return figures

    def channels(self) -> None:
        for target in self.targets:
            print(f"\nMade-up channels to {target:g} in velocity. A run that misses it has the ratio 0.\n")
            header(
                *(
                    "Seed",
                    "Peer: order, size, levels; threads",
                    "Our tolerance",
                    "Peer, s",
                    "Error",
                    "Ours, s",
                ),
                *("Error", "Ratio", "With the target as tolerance, s", "Error"),
            )
            medians = np.median([self._channel(seed, target) for seed in self.seeds], axis=0)
            row(["Median", "", "", *(f"{figure:.3g}" for figure in medians)])

    def forces(self) -> None:
        print(
            "\nMade-up channels by default, against the finest elements. The force is the worst obstacle's.\n"
        )
        header("Seed", "Seconds", "Force error", "Velocity error", "Estimate", "Ending")
        for seed in self.seeds:
            reference = channel_reference(seed)
            result = solve(reference.problem)
            force = reference.force_error(*forces_of(result.metrics(), reference.problem))
            errors = (force, velocity_error(result, reference), result.metrics()["error_estimate"])
            row([seed, f"{seconds(result):.2f}", *(f"{error:.1e}" for error in errors), ending(result)])

    def dfg1(self) -> None:
        problem = CylinderChannel(reynolds=20).long_form()
        theirs = self._best(lambda peer: peer.ask("steady", problem, **PEER_2D1))
        drag = 2 * theirs["forces"]["cylinder"][0] / (0.2**2 * 0.1)

        def run(tolerance: float) -> tuple[Result, float]:
            result = solve(problem, tolerance)
            return result, abs(result.metrics()["forces"]["cylinder"]["drag_coefficient"] / DRAG_2D1 - 1)

        ours = loosest(run, (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7), DRAG_TARGET)
        _duel("DFG 2D-1, drag", DRAG_TARGET, theirs["seconds"], abs(drag / DRAG_2D1 - 1), *ours)

    def dfg2(self) -> None:
        problem = CylinderChannel(reynolds=100).long_form()

        def lift_error(cycles: Json) -> float:
            return abs((cycles["peak_lift_coefficient"] or 0) / PEAK_LIFT_2D2 - 1)

        def run(tolerance: float) -> tuple[Result, float]:
            result = solve(problem, tolerance)
            return result, lift_error(result.metrics()["forces"]["cylinder"])

        for target, settings in PEER_2D2_BY_LIFT_ERROR.items():
            their_seconds, theirs = self._street(problem, settings)
            ours = loosest(run, self.street_tolerances, target)
            _duel("DFG 2D-2 from rest, peak lift", target, their_seconds, lift_error(theirs), *ours)

    def cylinder(self) -> None:
        problem, keys = Cylinder().long_form(), ("strouhal", "mean_drag_coefficient", "lift_amplitude")
        their_seconds, theirs = self._street(problem, PEER_OPEN)
        result = solve(problem)
        print("\nThe open cylinder at Re 100, for 100 D/U.\n")
        header("", "Seconds", "Strouhal number", "Mean drag", "Lift amplitude", "Ending")
        for name, taken, cycles, note in (
            ("Peer", their_seconds, theirs, ""),
            ("Ours, by default", seconds(result), result.metrics()["forces"]["cylinder"], ending(result)),
        ):
            row([name, f"{taken:.1f}", *(f"{cycles[key] or np.nan:.4f}" for key in keys), note])

    def corners(self) -> None:
        reference = reference_for(*five_squares())
        theirs, result = (
            self._best(lambda peer: attempt(peer, reference, PEER_CORNERS)),
            solve(reference.problem),
        )
        metrics = result.metrics()
        print("\nA channel with 20 sharp corners.\n")
        header("", "Seconds", "Velocity error", "Force error", "Ending")
        force = reference.force_error(theirs["forces"])
        row(["Peer", f"{theirs['seconds']:.2f}", f"{theirs['error']:.1e}", f"{force:.1e}", ""])
        errors = (
            velocity_error(result, reference),
            reference.force_error(*forces_of(metrics, reference.problem)),
        )
        note = f"{ending(result)}, estimate {metrics['error_estimate']:.1e}"
        row(["Ours, by default", f"{seconds(result):.2f}", *(f"{error:.1e}" for error in errors), note])

    def cores(self) -> None:
        start, settings = part_of_march(CylinderChannel(reynolds=100).long_form(), PEER_2D2, 1000)
        theirs = [peer.ask("march", start, **settings)["seconds"] for peer in self.peers]
        ours = [cost_alone(short_street(), cores, warm=True)["train_seconds"] for cores in (1, 2)]
        print("\nTwo cores against one, on the start of DFG 2D-2.\n")
        header("", "One core, s", "Two, s", "Ratio")
        for name, (one, two) in {"Peer, to t = 0.4": theirs, "Ours by default, to t = 1.5": ours}.items():
            row([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])

    def memory(self) -> None:
        reference = channel_reference(self.seeds[0])
        mesh = cheapest_mesh(self.peers[0], reference, min(TARGETS))
        start, settings = part_of_march(CylinderChannel(reynolds=100).long_form(), PEER_2D2, TRIAL_STEPS)
        print("\nPeak resident memory of a new process, libraries included. Ours runs by default.\n")
        header("", "Peer, MB", "Ours, MB")
        for name, problem, run in (
            (f"Channel {self.seeds[0]}", reference.problem, lambda peer: attempt(peer, reference, mesh)),
            ("The start of DFG 2D-2", short_street(), lambda peer: peer.ask("march", start, **settings)),
        ):
            with Peer() as peer:
                run(peer)
                theirs = peer.peak_memory_bytes()
            row(
                [
                    name,
                    round(theirs / 1e6),
                    round(cost_alone(problem, 2, warm=False)["peak_memory_bytes"] / 1e6),
                ]
            )


PARTS = ("channels", "forces", "dfg1", "dfg2", "cylinder", "corners", "cores", "memory")


def _duel(
    name: str,
    target: float,
    theirs: float,
    their_error: float,
    tolerance: float,
    result: Result,
    error: float,
) -> None:
    print(f"\n{name} to {target:g}. A run that misses it has the ratio 0.\n")
    header("Peer, s", "Error", "Our tolerance", "Ours, s", "Error", "Ratio", "Ending")
    figures = (
        theirs,
        their_error,
        tolerance,
        seconds(result),
        error,
        theirs / seconds(result) * (error <= target),
    )
    row([*(f"{figure:.3g}" for figure in figures), ending(result)])


def prepare(parts: list[str], seeds: range, targets: list[float]) -> None:
    with Peer() as peer:
        for seed in seeds if {"channels", "forces"} & set(parts) else ():
            reference = channel_reference(seed)
            meshes = [cheapest_mesh(peer, reference, target) for target in targets if "channels" in parts]
            print(f"seed {seed}", *meshes, flush=True)
    if "corners" in parts:
        reference_for(*five_squares())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", nargs=2, type=int, default=[100, 109], metavar=("FIRST", "LAST"))
    parser.add_argument("--targets", nargs="+", type=float, default=TARGETS, help="for the channels")
    parser.add_argument("--street-tolerances", nargs="+", type=float, default=[1e-3, 3e-4])
    parser.add_argument(
        "--references", action="store_true", help="only fill the cache: references and meshes"
    )
    arguments = parser.parse_args()
    seeds = range(arguments.seeds[0], arguments.seeds[1] + 1)
    if arguments.references:
        prepare(arguments.only, seeds, arguments.targets)
        return
    with Peer(1) as one, Peer(2) as two:
        for peer in (one, two):
            peer.ask("steady", made_up(WARM_UP_SEED)[0], mesh={"order": 3, "size": 0.4, "levels": 1})
        warm_up()
        race = Race([one, two], seeds, arguments.targets, arguments.street_tolerances)
        for part in arguments.only:
            getattr(race, part)()


if __name__ == "__main__":
    main()
