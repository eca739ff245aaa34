"""The controller: the ordinary network that sees the input and steers the heads."""

import torch
from torch import Tensor, nn

from ntm.config import MachineConfig


class Controller(nn.Module):
    """A stack of LSTM or feed-forward layers. The feed-forward kind ignores its last state."""

    def __init__(self, config: MachineConfig) -> None:
        super().__init__()
        self.recurrent = config.controller == "lstm"
        first = config.input_size + config.read_heads * config.columns
        units = config.units
        self.layers = nn.ModuleList(
            nn.Linear(size + units, 4 * units) if self.recurrent else nn.Linear(size, units)
            for size in [first] + [units] * (config.layers - 1)
        )

    def forward(self, x: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """The next hidden and cell states, each [batch, layer, unit]."""
        hiddens, cells = [], []
        for layer, h, c in zip(self.layers, hidden.unbind(1), cell.unbind(1), strict=True):
            if self.recurrent:
                update, forget, candidate, output = layer(torch.cat([x, h], -1)).chunk(4, -1)
                c = forget.sigmoid() * c + update.sigmoid() * candidate.tanh()
                x = output.sigmoid() * c.tanh()
            else:
                x = layer(x).tanh()
            hiddens.append(x)
            cells.append(c)
        return torch.stack(hiddens, 1), torch.stack(cells, 1)
