import networkx as nx
import pytest

from grub.errors import InputError
from grub.graph import Graph
from grub.io import read_features, read_means, read_measurements, read_problem

GRAPH = Graph(["007", "NA", "Zoë", "7"])


@pytest.mark.parametrize(
    "text",
    [
        "node,mean\n007,0.5\nNA,-2\n",
        "007,0.5\nNA,-2",
        "\ufeffMy means\r\n\r\nMean;Node\r\n0,5;007\r\n-2;NA\r\n;\r\n",
        "compound,pIC50\n007,5e-1\nNA,-2\n",
        ",node,sd,mean\n0,007,9,0.5\n1,NA,9,-2\n",
        ",mean\n007,0.5\nNA,-2\n",
        ",0\n007,0.5\nNA,-2\n",
        "# mean,node\n0.5,007\n-2,NA\n",
    ],
)
def test_means(text, write):
    assert read_means(write(text)) == {"007": 0.5, "NA": -2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,mean\n", "no means"),
        ("node,mean\na,1\n\nb,NaN\n", "row 4: the mean is 'NaN'"),
        ("node,mean\na,1\nb,\n", "row 3: the mean is empty"),
        ("ann,NA\nbob,1\n", "row 1: the mean is 'NA'"),
        ("c1,failed\nc2,1\n", "row 1: the mean is 'failed'"),
        ("node,mean\na,1\na,2\n", "row 3: 'a' is also in row 2"),
        ("node,mean\na,1\nb,2\nTotal,3\n", "row 4: 'Total' looks like a summary"),
        ("node,mean\na,1,5\n", "row 2: .* 3 cells"),
        ("a,1,5\n", "row 1: .* no column names"),
        ("node,x,y\na,1,2\n", "needs a column"),
        ("0,1\na,0.5\nb,2\n", "row 1: .* pandas' column numbers"),
        ("0,1\n1,0.5\n2,2.0\n", "row 1: .* pandas' column numbers"),
        ("0.5,1\n0.7,2\n", "row 1: .* decimals, not labels"),
    ],
)
def test_bad_means(text, message, write):
    with pytest.raises(InputError, match=rf"file\.csv.*{message}"):
        read_means(write(text))


def test_a_problem_follows_the_means_file_and_gains_its_lone_arms(write, edges_of):
    edges = write("source,target,weight\nb,Zoë,2\nZoë,c,3\n", "edges.csv")
    graph, means = read_problem(edges, write("node,mean\nalone,9\nc,3\nZoe\u0308,1\nb,2\n"))
    assert graph.nodes == ("alone", "c", "Zoë", "b")
    assert means.tolist() == [9, 3, 1, 2]
    assert edges_of(graph) == {("Zoë", "b"): 2, ("Zoë", "c"): 3}


def test_a_problem_keeps_a_graphs_own_labels(write):
    graph, means = read_problem(nx.path_graph(2), write("1,0.5\n0,2\n"))
    assert dict(zip(graph.nodes, means, strict=True)) == {0: 2, 1: 0.5}


def test_0_1_is_data_where_the_graph_or_the_other_rows_say_so(write):
    assert read_problem(nx.path_graph(2), write("0,1\n1,0.5\n"))[1].tolist() == [1, 0.5]
    assert read_measurements(write("0,1\n1,0\n0,0\n"), nx.path_graph(2)) == {0: [1, 0], 1: [0]}


def test_a_node_with_no_mean_is_named_with_its_row(write):
    edges = write("source,target\na,b\n\nb,007\n007,a\n", "edges.csv")
    with pytest.raises(InputError, match=r"edges\.csv, row 4: .*'007' has no mean in .*file.*'7'"):
        read_problem(edges, write("node,mean\na,1\nb,1\n7,1\n"))


@pytest.mark.parametrize("text", ["", "\n", "arm,reward", "\ufeffArm;Reward\r\n", "compound,pKi\n"])
def test_no_measurements(text, write):
    assert read_measurements(write(text), GRAPH) == {}


@pytest.mark.parametrize(
    "text",
    [
        "arm,reward\n7,1\n007,2\n7,3\n",
        "7,1\n007,2\n7,3\n",
        "007,2\n7,1\narm,reward\n7,3\n",
        "id,date,reward,arm,note\n1,Mon,1,7\n2,Mon,2,007,again\n3,Tue,3,7,\n",
    ],
)
def test_measurements(text, write):
    assert list(read_measurements(write(text), GRAPH).items()) == [("007", [2]), ("7", [1, 3])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm,reward\n7,1\nzoë,2\n", "row 3: 'zoë' is not an arm.*'Zoë'"),
        ("arm,reward\n7,1\nNA,\n", "row 3: the reward is empty"),
        ("Zoë,failed\n7,1\n", "row 1: the reward is 'failed'"),
        ("arm,reward\n7,<0.1\n", "row 2: the reward is '<0.1'"),
        ("0,1\n7,0.5\n", "row 1: .* pandas' column numbers"),
        ("trial,reward\n7,0.5\n", "needs a column 'arm'"),
        ("arm,reward,count\n7,0.5,10\n", "'count' suggests several measurements"),
        ("arm,reward,reward_2\n7,0.5,0.6\n", "'reward_2' suggests several measurements"),
    ],
)
def test_bad_measurements(text, message, write):
    with pytest.raises(InputError, match=message):
        read_measurements(write(text), GRAPH)


@pytest.mark.parametrize(
    "text",
    [
        "node,x,y\n007,1.5,2\n08,3,4\n",
        "007,1.5,2\n08,3,4\n",
        "node,0,1\n007,1.5,2\n08,3,4\n",
        "# x,node,y\n1.5,007,2\n3,08,4\n",
        ",x,y\n007,1.5,2\n08,3,4\n",
        "Library\n\nCompound;SMILES;x;y\n007;CCO;1,5;2\n08;C#N;3;4\n",
        ",x,id,y\n0,1.5,007,2\n1,3,08,4\n",
    ],
)
def test_features(text, write):
    table = read_features(write(text))
    assert table.index.tolist() == ["007", "08"]
    assert table.to_numpy().tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,x\n", "a row for each arm"),
        ("node,x\n#none\n", "no features"),
        ("node,x,y\na,1,2\nb,3,\n", "row 3: the feature 'y' is empty"),
        ("node,x,solvent\na,1,water\n", "row 2: the feature 'solvent' is 'water'; remove the col"),
        ("node,x\na,1\na,2\n", "row 3: 'a' is also in row 2"),
        ("x,y\n0.5,1\n0.7,2\n", "looks like a feature"),
        ("0.5,1\n0.7,2\n", "looks like a feature"),
        ("0,1,2\n11,1,1\n12,0,1\n", "row 1: .* may be a header or an arm"),
        ("node,fp\na,01010011\nb,11010010\n", "row 2: .*'fp' is a string of bits"),
        ("node,mean\na,1\n", "an outcome"),
        ("thing,400,410\nann,1,2\n", "row 1: .* may be a header or an arm"),
    ],
)
def test_bad_features(text, message, write):
    with pytest.raises(InputError, match=message):
        read_features(write(text))
