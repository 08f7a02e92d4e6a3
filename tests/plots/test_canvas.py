from xml.etree import ElementTree

import pytest

from rnnport.plots.canvas import new_figure, save_figure


@pytest.mark.filterwarnings("ignore:Glyph")
def test_any_label_leaves_an_svg_file_well_formed(tmp_path):
    figure = new_figure(2)
    figure.add_subplot().set_xticks([0, 1], ["a\x01b\x1b", "--><\uffff"])
    save_figure(figure, tmp_path / "x.svg")
    assert ElementTree.parse(tmp_path / "x.svg").getroot().tag.endswith("svg")
