import pytest

from rnnport import NetClassifier, NetRegressor, plots, r


def test_history_draws_each_curve():
    iris = r.data("iris")
    model = NetClassifier(4, solver="adam", max_iter=7, validation_fraction=0.2)
    model.fit(iris.iloc[:, :4], iris["Species"])
    drawn = [
        list(line.get_ydata()) for axes in plots.plot_history(model).axes for line in axes.lines
    ]
    assert sorted(drawn) == sorted(model.history_.values())


def test_confusion_has_actual_rows_and_takes_labels_as_text(tmp_path):
    figure = plots.plot_confusion(["$\\a$", "$\\a$", "b"], ["$\\a$", "b", "b"])
    assert figure.axes[0].images[0].get_array().tolist() == [[1, 1], [0, 1]]
    plots.save_figure(figure, tmp_path / "m.PNG")
    assert (tmp_path / "m.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="must end in"):
        plots.save_figure(figure, tmp_path / "m.txt")


def test_a_regressor_has_a_cost_curve_and_a_panel_for_each_target():
    iris = r.data("iris")
    X, y = iris.iloc[:, :2], iris.iloc[:, 2:4]
    model = NetRegressor(4, alpha=1, max_iter=5).fit(X, y)
    assert [axes.get_ylabel() for axes in plots.plot_history(model).axes] == ["cost"]
    dots = plots.plot_predicted(y, model.predict(X)).axes[1].lines[0]
    assert dots.get_xydata().T.tolist() == [y.iloc[:, 1].tolist(), model.predict(X)[:, 1].tolist()]
