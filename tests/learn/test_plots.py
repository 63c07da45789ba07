import numpy as np
import pytest
from numpy.testing import assert_allclose

from leastwise import learn, plot
from tests.learn.datasets import blobs, pictures


@pytest.mark.parametrize("with_samples", [False, True])
def test_thresholds_stand_beside_their_names_and_labels_stay_text(with_samples):
    X, y = blobs(60, 3, classes=2)
    labels = np.array([r"$\undefined$", "_sound"])[y]
    model = learn.FisherDiscriminant().fit(X, labels)
    ax = plot.thresholds(model, *((X, labels) if with_samples else ()))
    ax.figure.canvas.draw()
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert dict(zip(names, ax.collections[0].get_offsets()[:, 0], strict=True)) == model.thresholds_
    assert ax.get_legend().get_texts()[1].get_text() == "class _sound"


@pytest.mark.parametrize("shape", [(6, 7), (3, 6, 7)])
def test_basis_images_are_laid_out_row_by_row(shape):
    model = learn.SmoothPCA(5, grid_shape=shape).fit(pictures(shape)[0])
    sheet = plot.basis_images(model).images[0].get_array()
    fifth = model.components_[4] / np.abs(model.components_[4]).max()
    assert sheet.shape == (13, 23)
    assert_allclose(sheet[7:, 8:15], fifth.reshape(-1, 6, 7)[len(shape) - 2])


def test_signals_are_curves_and_mistakes_are_named():
    model = learn.LocalNMFLDA(4, max_iter=5).fit(*pictures((30,)))
    assert len(plot.basis_images(model, count=3).lines) == 3
    assert_allclose(plot.basis_images([3.0, -7.0]).lines[0].get_ydata(), [3, -7])
    with pytest.raises(ValueError, match="do not fill"):
        plot.basis_images(model, (5, 5))
    with pytest.raises(ValueError, match="is it fitted"):
        plot.basis_images(learn.LocalNMF())
