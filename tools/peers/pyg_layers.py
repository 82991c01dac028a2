"""PyTorch Geometric's layers, for hops whose targets are a prefix of their sources."""

from typing import Any

from peer import perceptron
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, GINConv, SAGEConv


class Layer(nn.Module):
    """A PyG layer on one hop, a sparse matrix, which computes that hop's targets alone."""

    def __init__(self, model: str, inputs: int, outputs: int) -> None:
        super().__init__()
        if model == "sage":
            self.conv = SAGEConv(inputs, outputs)
        elif model == "gcn":
            # GCNConv can normalise only a square matrix.
            self.conv = GCNConv(inputs, outputs, normalize=False, aggr="mean")
        elif model == "gat":
            self.conv = GATConv(inputs, outputs, add_self_loops=False)
        else:
            self.conv = GINConv(perceptron(inputs, outputs))
        self.takes_pairs = model != "gcn"

    def forward(self, hop: Any, rows: Tensor) -> Tensor:
        return self.conv((rows, rows[: hop.size(0)]) if self.takes_pairs else rows, hop)
