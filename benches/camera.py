"""Calibration from one image of a grid. Errors are the rms of the fit, in px."""

import cv2
import numpy as np

from benches.harness import data_folder, race, report, scaling
from leastwise._core.camera import find_grid
from leastwise.inspection import Camera, read_image
from tests.inspection.grids import Scene, coin_errors_mm, held_out_px

cv2.setNumThreads(1)
OURS = (lambda image: Camera.from_grid(image, 5), lambda camera: camera.rms_px)


def opencv_fit(pixels, sites, size):
    places = np.column_stack([sites, np.zeros(len(sites))]).astype(np.float32)
    return cv2.calibrateCamera([places], [pixels.astype(np.float32)], size, None, None)


def opencv(find):
    """Return a peer that calibrates from the marks, of shape (rows, columns, 2), of `find`."""

    def calibrate(image):
        marks = find(image)
        if marks is None:
            return np.nan
        sites = np.indices(marks.shape[:2])[::-1].reshape(2, -1).T
        return opencv_fit(marks.reshape(-1, 2), sites, image.shape[::-1])[0]

    return calibrate


def sector_based(image, least=(9, 6)):
    found, corners, meta = cv2.findChessboardCornersSBWithMeta(image, least, cv2.CALIB_CB_LARGER)
    return corners.reshape(*meta.shape, 2) if found else None


def quads(image):
    found, corners = cv2.findChessboardCorners(image, (9, 6))
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    return (
        cv2.cornerSubPix(image, corners, (5, 5), (-1, -1), stop).reshape(6, 9, 2) if found else None
    )


def circles(image):
    settings = cv2.SimpleBlobDetector_Params()
    settings.maxArea = image.size / 100
    detector = cv2.SimpleBlobDetector_create(settings)
    found, centers = cv2.findCirclesGrid(image, (10, 7), blobDetector=detector)
    return centers.reshape(7, 10, 2) if found else None


def real(folder):
    return [read_image(path) for path in sorted((data_folder() / "calibration" / folder).iterdir())]


def rms(found, _):
    return found


def bench_real():
    peers = {"OpenCV SB": opencv(lambda image: sector_based(image, (4, 4)))}
    race("Ten real partial chessboards, 1024x1024", real("chessboards"), OURS, peers, error=rms)
    scaling("6,500 real dots, 2560x2160", real("grids")[:1], OURS[0])


def bench_rendered():
    for size in (640, 480), (2448, 2048):
        scenes = [Scene(size, turn=turn, tilt_axis=5 * turn) for turn in (-12, 5, 20)]
        boards = [scene.chessboard(squares=(10, 7)) for scene in scenes]
        name = "x".join(map(str, size))
        for peer, find in ("OpenCV SB", sector_based), ("OpenCV classic", quads):
            race(f"Whole 9x6 chessboard, {name}", boards, OURS, {peer: opencv(find)}, error=rms)
        dots = [scene.dots(count=(10, 7)) for scene in scenes]
        race(
            f"Whole 10x7 dot grid, {name}",
            dots,
            OURS,
            {"OpenCV circles": opencv(circles)},
            error=rms,
        )


def bench_held_out():
    """Fit a random half of the marks and judge the rest, ten times; and the coins."""
    for path in sorted((data_folder() / "calibration").glob("[cg][hr]*/*")):
        image = read_image(path)
        size, kept = image.shape[::-1], Camera.from_grid(image, 1).marks.inliers
        pixels, sites = (values[kept] for values in find_grid(image))
        places, errors = np.column_stack([sites, np.zeros(len(sites))]), []
        for seed in range(10):
            half = np.random.default_rng(seed).permutation(len(pixels)) % 2 == 0
            _, matrix, lens, turns, shifts = opencv_fit(pixels[half], sites[half], size)
            placed = cv2.projectPoints(places[~half], turns[0], shifts[0], matrix, lens)[0]
            theirs = np.sqrt(2 * np.mean((placed.reshape(-1, 2) - pixels[~half]) ** 2))
            errors.append((held_out_px(pixels, sites, size, half), theirs))
        ours, theirs = np.mean(errors, axis=0)
        counts = f"{kept.sum()} marks, {(~kept).sum()} strays"
        report(f"Held out, {path.name}, {counts}", f"{ours:.3f} px; OpenCV {theirs:.3f} px")
    for height in 0, 2:
        report(f"Coins, height {height}", f"{coin_errors_mm(data_folder(), height).round(2)} mm")
