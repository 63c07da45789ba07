"""ROSS's own solution of a bearing with two horizontal grooves."""

import numpy as np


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
