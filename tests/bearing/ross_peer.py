"""ROSS's own solutions of bearings."""

import numpy as np

from leastwise.bearing import Oil, TiltingPadBearing, oil_viscosity


def ross_coefficients(bearing, load, speed):
    """Return the eccentricity ratio, stiffness and damping of an isothermal `PlainJournal`."""
    from ross.bearings.lubricants import lubricants_dict
    from ross.bearings.plain_journal import PlainJournal

    oil = dict(lubricants_dict["ISOVG32"])
    oil.update(
        liquid_viscosity1=bearing.viscosity,
        liquid_viscosity2=bearing.viscosity / 6,
        liquid_density=bearing.density,
    )
    around, along = bearing.grid or (72, 21)
    element = PlainJournal(
        n=0,
        pad_axial_length=bearing.length,
        journal_diameter=bearing.diameter,
        radial_clearance=bearing.radial_clearance,
        n_pads=2,
        pad_arc=np.pi - bearing.grooves[0].arc,
        oil_supply_temperature=oil["temperature1"],
        speed=[speed],
        fys_load=-load,
        lubricant=oil,
        oil_flow_v=1e-2,
        thermal_type=None,
        total_ex_film=around // 2,
        total_ez_film=along - 1,
    )
    return element.equilibrium_pos[0], element.K(speed)[:2, :2], element.C(speed)[:2, :2]


def ross_bearing(bearing, load, speed, **options):
    """Solve a laminar bearing of like lands, or of pads, with ROSS's `FluidFilmBearing`."""
    from ross.bearings.fluid_film_bearing import FluidFilmBearing
    from ross.bearings.lubricants import lubricants_dict

    oil, supplied = dict(lubricants_dict["ISOVG32"]), bearing.viscosity
    if isinstance(supplied, Oil):
        warm, decay = supplied.grade * 1e-6 * bearing.density, supplied.viscosity_decay
        if decay is None:
            options["viscosity_model"] = "walther"
            decay = np.log(warm / oil_viscosity(supplied.grade, 100, density=bearing.density)) / 60
        options |= {"thermal_type": "adiabatic", "hot_oil_lambda": supplied.carry_over}
        oil["liquid_specific_heat"], celsius = supplied.specific_heat, supplied.supply_celsius
    else:
        warm, decay, celsius = supplied, 0.03, 40.0
        options["thermal_type"] = None
    oil.update(
        liquid_viscosity1=warm,
        liquid_viscosity2=warm * np.exp(-60 * decay),
        liquid_density=bearing.density,
    )
    if isinstance(bearing, TiltingPadBearing):
        arc, count, kind = bearing.arc, bearing.pads, "conventional_tilting_pad"
        pivots = (
            2 * np.pi * (np.arange(count) + (bearing.load == "between") / 2) / count - np.pi / 2
        )
    else:
        count, kind = len(bearing.grooves), "pressure_dam" if bearing.dams else "fixed_geometry"
        arc = 2 * np.pi / count - bearing.grooves[0].arc
        starts = np.array([groove.angle + groove.arc / 2 for groove in bearing.grooves])
        pivots = starts + bearing.offset * arc
        for dam in bearing.dams:  # On the first land.
            sizes = {"arc": dam.angle - starts[0], "axial_length": dam.width, "depth": dam.depth}
            options |= {f"track_{name}": size * np.eye(count)[0] for name, size in sizes.items()}
    like = {"pad_arc": arc, "pad_axial_length": bearing.length}
    like |= {"preload": bearing.preload, "offset": bearing.offset}
    return FluidFilmBearing(
        n=0,
        speed=[speed],
        journal_diameter=bearing.diameter,
        radial_clearance=bearing.radial_clearance,
        pad_thickness=0.02,
        pivot_angle=np.sort(pivots % (2 * np.pi)),
        lubricant=oil,
        oil_supply_temperature=celsius + 273.15,
        oil_flow_v=1 / 3000,
        fys_load=-load,
        bearing_type=kind,
        re_laminar=1e8,
        re_turbulent=2e8,
        **{name: np.full(count, value) for name, value in like.items()},
        **options,
    )
