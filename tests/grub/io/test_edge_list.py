import bz2
import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grub.errors import InputError
from grub.io import read_graph

CLEAN = "source,target,weight\n007,NA,0.5\nNA,Zoë,1250.25\n7,007,2\n"
EDGES = {("007", "NA"): 0.5, ("NA", "Zoë"): 1250.25, ("007", "7"): 2.0}
BODY = CLEAN.split("\n", 1)[1]

SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"source", "target" ,"weight"\n"007","NA","0,5"\nNA,Zoë,"1250,25"\n7,007,2',
    "header case": CLEAN.replace("source,target,weight", "Source ,TARGET,Edge_Weight"),
    "unknown header": "left,right,Tanimoto\n" + BODY,
    "no header": BODY,
    "header in a comment": "# made today\n# source,target,weight\n" + BODY,
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n  \n"),
    "title": "My graph, second try\n" + CLEAN,
    "title and no header": "My graph\n\n" + BODY,
    "details above": "By,Ann,Lee\nOn,Monday,noon\n\n" + CLEAN,
    "comments": "#made today\n" + CLEAN + '# an "odd quote\n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "reordered": "id,weight,target,time,source\n0,.5,NA,9,007\n1,1250.25,Zoë,9,NA\n2,+2,007,9,7",
    "index column": ",a,b,weight\n0,007,NA,0.5\n1,NA,Zoë,1250.25\n2,7,007,2\n",
    "both directions": CLEAN + "NA,007,0.5\n007,7,1\n",
    "loop and zero weight": CLEAN + "7,7,3\n7,NA,0\n",
    "accent as two characters": CLEAN + "Zoe\u0308,NA,1\n",
    "KONECT with times": "% sym posweighted\n" + BODY.replace("\n", ",1700000000\n"),
    "networkx": "007 NA {'weight': 0.5}\nNA Zoë {'weight': 1250.25}\n7 007 {'weight': 2}\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_spelling_gives_the_clean_graph(text, write, edges_of):
    graph = read_graph(write(text))
    assert graph.nodes == ("007", "NA", "Zoë", "7")
    assert edges_of(graph) == EDGES


@pytest.mark.parametrize(("name", "pack"), [("e.CSV.GZ", gzip.compress), ("e.bz2", bz2.compress)])
def test_compressed(name, pack, write, edges_of):
    assert edges_of(read_graph(write(pack(CLEAN.encode()), name))) == EDGES
    with pytest.raises(InputError, match="cannot read"):
        read_graph(write(pack(CLEAN.encode())[:-12], name))


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("ann,bob\nbob,cy\n", "ann-bob bob-cy"),
        ("ann,bob\n", "ann-bob"),
        ("a,b\nc,d\n", "a-b c-d"),
        ("node1,node2\nnode3,node4\n", "node1-node2 node3-node4"),
        ("node1,node2\nann,bob\n", "ann-bob"),
        ("u,v\n1,2\n", "1-2"),
        ("Id 1,Id 2\n1,2\n", "1-2"),
        ("user,film\nann,1\nbob,2\n", "1-ann 2-bob"),
        ("hub,1\n1,2\n", "1-hub 1-2"),
        ("0,1\n2,3\n", "0-1 2-3"),
        ("0,1\n1,2\n2,0\n", "0-1 1-2 0-2"),
        ("0 1\n5 6\n2 3\n", "0-1 5-6 2-3"),
        ("0,1\n5,6\n1,0\n", "0-1 5-6"),
        ("source,target\n0,1\n5,6\n2,3\n", "0-1 5-6 2-3"),
        (",0,1\n0,5,6\n1,2,3\n", "5-6 2-3"),
        ("row,source,target\n0,5,6\n1,2,3\n", "5-6 2-3"),
        ("0,1,1\n1,2,1\n0,2,1\n", "0-1 1-2 0-2"),
        ("1,1.0\n01,nan\nNA,null\n", "1-1.0 01-nan NA-null"),
        ("source,target\nsource,a\na,target\n", "a-source a-target"),
        ("source,target\n#ai,#ml\nC#,#ai\n", "#ai-#ml #ai-C#"),
        ("#FromNodeId\tToNodeId\n1\t2\n", "1-2"),
        ("# SRC DST UNIXTS\n1 2 1082040961\n", "1-2"),
        ("source,target,timestamp,type\n1,2,1082040961,friend\n", "1-2"),
        ("1 2\n2\t3\n", "1-2 2-3"),
    ],
)
def test_a_header_is_no_edge_and_an_edge_is_no_header(text, pairs, write, edges_of):
    assert edges_of(read_graph(write(text))) == {tuple(p.split("-")): 1 for p in pairs.split()}


RING = "".join(f"{i} {(i + 1) % 12}\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("source,target\n#none\n", "no edges"),
        ("source,target\n", "no edges"),
        (CLEAN + "\na,b,NaN\n", "row 6: the weight is 'NaN'"),
        (CLEAN + "a,b,1e999\n", "row 5: the weight is '1e999'"),
        (CLEAN + "a,b\n", "row 5: the weight is empty"),
        (CLEAN + "a,b,-1\n", "row 5: the weight -1 is negative"),
        (CLEAN + "a,b,0,5\n", "row 5: .* has 4 cells"),
        (CLEAN + "a,,1\n", "row 5: .* no label in column 2"),
        (CLEAN + CLEAN, "row 5: .* repeats the header"),
        (CLEAN + '"a,b,1\n', "row 5: a quotation mark"),
        ("a;b;1,250\nb;c;2\n", "row 1: .*'1,250'.* decimals or thousands"),
        ("a;b;1.250\nb;c;2,5\n", "row 2: .*'2,5'.* decimals or thousands"),
        ("a,b,oops\nb,c,1\n", "oops"),
        ("a,b,NaN\nb,c,1\n", "row 1: the weight is 'NaN'"),
        ("a,b\nb,c,0.5\n", "row 2: .* has 3 cells"),
        ("drug,disease\naspirin,pain\n", "row 1: .* may be a header or an edge"),
        ("BRCA1,BRCA2\nTP53,MDM2\n", "row 1: .* may be a header or an edge"),
        ("u,v\na,b\n", "row 1: .* may be a header or an edge"),
        ("node,x1,x2\na,0.5,0.7\n", "row 2: .* decimals, not labels"),
        ("a,0.5\nb,0.7\n", "row 1: .* decimals, not labels"),
        ("0,1\nann,bob\n", "row 1: .* pandas' column numbers"),
        ("0,1\n5,6\n1,2\n", "row 1: .* pandas' column numbers"),
        ("0\t1\n5\t6\n1\t2\n", "row 1: .* pandas' column numbers"),
        ("0,1,2\n1,2,0.5\n2,3,0.5\n", "row 1: .* pandas' column numbers"),
        ("0,5,6\n1,6,7\n2,9,5\n3,2,7\n", "row 1: .* row numbers"),
        ("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        ("a,b,c\n1,.5,0\n.5,1,.2\n0,.2,1\n", "adjacency matrix"),
        ("#ai,#ml\n#ml,#dl\n", "row 1: .* may be a comment or an edge"),
        ("a,b\nsource,target\nb,c\n", "row 2: .* looks like the header"),
        ("source,target,distance\na,b,3\n", "'distance' is a distance"),
        ("source,target,pvalue\na,b,0.1\n", "'pvalue' holds numbers"),
        ("source,target,score,count\na,b,1,2\n", "both 'score' and 'count'"),
        ("1 2 1082040961\n2 3 1082155839\n", "row 1: .* looks like times"),
        ("".join(f"a{i} b{i} {i}\n" for i in range(10)), "row 1: .* looks like ids"),
        ("1 2 5 7\n", "row 1: .* no column names"),
        ("% bip unweighted\n1 1\n", "bipartite"),
        ("node,mean\na,1\nb,2\n", "two ends"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "adjacency matrix"),
        ("source,target\n1,2.0\n2,3.0\n", "row 2: .* differently"),
        (RING + "3 NaN\n", "row 13: .* missing value"),
        ("source target\n(id) (id)\n" + RING, "row 2: .* words"),
        ("12 12\n" + RING, "row 1: .* counts of nodes and edges"),
        (CLEAN.encode("latin-1"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_by_name(text, message, write):
    with pytest.raises(InputError, match=rf"file\.csv.*({message})") as caught:
        read_graph(write(text))
    assert "\n" not in str(caught.value)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: cannot read"):
        read_graph(tmp_path / "none.csv")


def test_weight_can_be_named_or_ignored(write, edges_of):
    path = write("source,target,votes,distance\na,b,3,9\n")
    assert edges_of(read_graph(path, weight="votes")) == {("a", "b"): 3}
    assert edges_of(read_graph(path, weight=False)) == {("a", "b"): 1}
    assert edges_of(read_graph(write("1 2 -1 9\n", "signed.txt"), weight=False)) == {("1", "2"): 1}
    with pytest.raises(InputError, match=r"unknown weight 'vote'.*votes"):
        read_graph(path, weight="vote")


labels = st.text("aé7 ,;\"'#.", min_size=1, max_size=4).filter(lambda x: x == x.strip())


@given(
    st.lists(st.tuples(labels, labels, st.floats(1e-9, 1e9)), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_what_csv_writes_is_read_back(tmp_path_factory, edges_of, rows, separator):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("source", "target", "weight"), *rows])
    path = tmp_path_factory.mktemp("written") / "edges.csv"
    path.write_bytes(text.getvalue().encode())
    expected = {tuple(sorted((u, v))): w for u, v, w in sorted(rows, key=lambda r: r[2]) if u != v}
    assert edges_of(read_graph(path)) == expected
