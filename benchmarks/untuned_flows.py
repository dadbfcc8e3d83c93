"""Five made-up flows, as a user would write them."""

from typing import Any

import numpy as np

WALL, SLIP, OUTFLOW, PERIODIC = ({"type": name} for name in ("wall", "slip", "outflow", "periodic"))


def velocity(u: float | str, v: float | str = 0) -> dict[str, Any]:
    return {"type": "velocity", "u": u, "v": v}


def circle(name: str, x: float, y: float, radius: float) -> dict[str, Any]:
    return {"name": name, "shape": "circle", "center": [x, y], "radius": radius}


def polygon(name: str, x: Any, y: Any, **placing: Any) -> dict[str, Any]:
    return {"name": name, "shape": "polygon", "points": np.column_stack([x, y]).tolist(), **placing}


def aerofoil() -> dict[str, Any]:
    """A NACA 0018 of 8 cm chord, at 9° in slow air: Re 400."""
    angle = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    x = (1 + np.cos(angle)) / 2
    half = 0.9 * (0.2969 * np.sqrt(x) + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0], x))
    wing = polygon("wing", x, np.sign(np.sin(angle)) * half, scale=0.08, rotate=-9)
    return {
        "domain": {"x": [-0.2, 0.5], "y": [-0.2, 0.2], "obstacles": [wing]},
        "fluid": {"kinematic_viscosity": 1.5e-5, "density": 1.2},
        "boundaries": {"left": velocity(0.075), "right": OUTFLOW, "bottom": SLIP, "top": SLIP, "wing": WALL},
    }


def two_cylinders() -> dict[str, Any]:
    """Staggered and unequal, from an impulsive start until the small one sheds: Re 90."""
    bodies = [circle("large", 0, 0.2, 0.5), circle("small", 1.9, -0.7, 0.3)]
    return {
        "domain": {"x": [-3, 9], "y": [-3, 3], "t": [0, 15], "obstacles": bodies},
        "fluid": {"kinematic_viscosity": 1 / 90},
        "boundaries": {"left": velocity(1), "right": OUTFLOW, "bottom": SLIP, "top": SLIP}
        | {"large": WALL, "small": WALL},
        "initial": {"u": 0, "v": 0},
    }


def pulsing_inflow() -> dict[str, Any]:
    """Two beats of blood through a 5 mm channel that narrows by 45%, with a flat inflow that reverses: peak Re 170."""
    x = np.linspace(0.006, 0.016, 41)
    plaque = polygon("plaque", x, 0.00225 * np.sin(np.pi * (x - 0.006) / 0.01) ** 2)
    return {
        "domain": {"x": [0, 0.04], "y": [0, 0.005], "t": [0, 1.6], "obstacles": [plaque]},
        "fluid": {"kinematic_viscosity": 3.5e-6, "density": 1060},
        "boundaries": {"left": velocity("0.05 + 0.07*sin(2*pi*t/0.8)"), "right": OUTFLOW | {"p": 13000}}
        | {"bottom": WALL, "top": WALL, "plaque": WALL},
        "initial": {"u": 0, "v": 0},
    }


def junction() -> dict[str, Any]:
    """A side jet joins a channel just before a square block, and the flow leaves by two outlets: Re 120."""
    block = polygon("block", [3, 3.6, 3.6, 3], [0.7, 0.7, 1, 1])
    floor = [WALL | {"range": [0, 1.5]}, velocity(0, 1.5) | {"range": [1.5, 1.9]}, WALL | {"range": [1.9, 9]}]
    roof = [WALL | {"range": [0, 6]}, OUTFLOW | {"range": [6, 6.7]}, WALL | {"range": [6.7, 9]}]
    return {
        "domain": {"x": [0, 9], "y": [0, 1], "obstacles": [block]},
        "fluid": {"kinematic_viscosity": 1 / 80},
        "boundaries": {
            "left": velocity("4*y*(1-y)"),
            "right": OUTFLOW,
            "bottom": floor,
            "top": roof,
            "block": WALL,
        },
    }


def shear_layers() -> dict[str, Any]:
    """Two shear layers roll up in a periodic box: Re 2000."""
    return {
        "domain": {"x": [0, 1], "y": [0, 1], "t": [0, 1.2]},
        "fluid": {"kinematic_viscosity": 5e-4},
        "boundaries": dict.fromkeys(("left", "right", "bottom", "top"), PERIODIC),
        "initial": {"u": "tanh(25*(0.25 - abs(y - 0.5)))", "v": "0.05*sin(2*pi*x)"},
    }


FLOWS = {flow.__name__: flow for flow in (aerofoil, two_cylinders, pulsing_inflow, junction, shear_layers)}
