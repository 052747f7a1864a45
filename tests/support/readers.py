"""Reads a run's files with the tools that users have."""

import csv

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import (
    vtkXMLImageDataReader,
    vtkXMLPImageDataReader,
    vtkXMLPolyDataReader,
    vtkXMLUniformGridAMRReader,
)


def read_field(path):
    reader = vtkXMLPImageDataReader() if path.suffix == ".pvti" else vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    image = reader.GetOutput()
    shape = image.GetDimensions()[::-1]
    data = image.GetPointData()
    arrays = {data.GetArrayName(i): vtk_to_numpy(data.GetArray(i)) for i in range(data.GetNumberOfArrays())}
    return image, {name: array.reshape(shape + array.shape[1:]) for name, array in arrays.items()}


def read_levels(path):
    """For each level, its cells' arrays and centres. `hidden` marks those under finer ones."""
    reader = vtkXMLUniformGridAMRReader()
    reader.SetFileName(str(path))
    reader.SetMaximumLevelsToReadByDefault(0)
    reader.Update()
    hierarchy = reader.GetOutput()
    levels = []
    for level in range(hierarchy.GetNumberOfLevels()):
        parts = []
        for number in range(hierarchy.GetNumberOfDataSets(level)):
            grid = hierarchy.GetDataSet(level, number)
            data = grid.GetCellData()
            part = {
                data.GetArrayName(i): vtk_to_numpy(data.GetArray(i)) for i in range(data.GetNumberOfArrays())
            }
            cells = [max(points - 1, 1) for points in grid.GetDimensions()]
            index = np.indices(cells[::-1]).reshape(3, -1)[::-1].T
            part["center"] = grid.GetOrigin() + (index + 0.5) * grid.GetSpacing()
            part["hidden"] = part.pop("vtkGhostType", np.zeros(len(index))) != 0
            parts.append(part)
        levels.append({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return levels


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_surface(path):
    """The cells' arrays, with their corners, centres and sizes."""
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    assert reader.GetErrorCode() == 0
    output = reader.GetOutput()
    data = output.GetCellData()
    surface = {data.GetArrayName(i): vtk_to_numpy(data.GetArray(i)) for i in range(data.GetNumberOfArrays())}
    cells, count = (output.GetLines(), 2) if output.GetNumberOfLines() else (output.GetPolys(), 3)
    points = vtk_to_numpy(output.GetPoints().GetData()).astype(float)
    corners = points[vtk_to_numpy(cells.GetConnectivityArray()).reshape(-1, count)]
    edge = corners[:, 1] - corners[:, 0]
    span = edge if count == 2 else np.cross(edge, corners[:, 2] - corners[:, 0]) / 2
    size = np.linalg.norm(span, axis=1)
    if count == 3:
        assert np.abs(span - size[:, None] * surface["normal"]).sum() <= 1e-2 * size.sum()
    return surface | {"points": points, "center": corners.mean(axis=1), "size": size}
