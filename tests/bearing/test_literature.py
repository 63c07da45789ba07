"""Published tables, at the default grid."""

import numpy as np
import pandas as pd
import pytest

from leastwise.bearing import RigidRotor, stability_curve
from tests.bearing.cases import TWO_GROOVES, chart_bearing, matrix_error, point_at


def test_raimondi_and_boyd(data):
    for row in pd.read_csv(data / "bearing/raimondi_boyd.csv").query("eps <= 0.9").itertuples():
        bearing = chart_bearing(row.ld, grooves="widest_gap")
        load, point = point_at(bearing, row.eps)
        unit_flow = 0.05 * 1e-4 * 100 / (2 * np.pi) * bearing.length
        mean_pressure = load / (bearing.length * bearing.diameter)
        assert point.sommerfeld == pytest.approx(row.S, rel=0.02)
        assert np.degrees(point.attitude) == pytest.approx(row.attitude_deg, abs=1)
        assert point.friction_power / (load * 1e-2) == pytest.approx(row.f_R_over_c, rel=0.02)
        side_flow = row.Q_over_RcNL * row.Qs_over_Q
        assert point.side_flow / unit_flow == pytest.approx(side_flow, rel=0.02)
        assert mean_pressure / point.max_pressure == pytest.approx(row.P_over_pmax, rel=0.04)


def test_lund_and_thomsen(data):
    bearing = chart_bearing(0.5, grooves=TWO_GROOVES)
    for row in pd.read_csv(data / "bearing/lund_thomsen.csv").itertuples():
        load = bearing.operating_point(1.0, 100.0).sommerfeld / row.S
        point = bearing.operating_point(load, 100.0)
        # Their x axis points down.
        stiffness = [[row.Kyy, -row.Kyx], [-row.Kxy, row.Kxx]]
        damping = [[row.Byy, -row.Byx], [-row.Bxy, row.Bxx]]
        assert point.eccentricity_ratio == pytest.approx(row.eps, abs=0.002)
        assert matrix_error(point.stiffness * 1e-4 / load, stiffness) < 0.02
        assert matrix_error(point.damping * 1e-2 / load, damping) < 0.02


def test_the_short_bearing_stability_curve(data):
    table = pd.read_csv(data / "bearing/short_bearing.csv").query("eps != 0.75")
    rotor = RigidRotor(chart_bearing(0.01, cavitation="gumbel"), 1.0)
    curve = stability_curve(rotor, table.eps)
    np.testing.assert_allclose(curve.stability_parameter, table.Op.clip(0), rtol=5e-3)
    np.testing.assert_allclose(curve.whirl_ratio, table.whirl_ratio, rtol=5e-3)
