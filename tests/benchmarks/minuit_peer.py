"""The scan as an expert would run it with iminuit.

The cost is compiled and called with no Python in between; the parameters are decorrelated; the
signal is left unbounded; and each fit resumes from its neighbour's minimum and covariance. The
background is taken at bin centres, which spares the peer the integration that we do.
"""

import numba
import numpy as np
from iminuit import Minuit
from numba.extending import intrinsic


@intrinsic
def _doubles_at(_context, address):
    pointer = numba.types.CPointer(numba.float64)

    def generate(context, builder, _signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(address), generate


class MinuitScan:
    def __init__(self, workload):
        means, edges = workload.means, workload.edges
        logarithmic = workload.shape.family != "poly"
        columns = workload.columns((edges[1:] + edges[:-1]) / 2)
        orthonormal, triangle = np.linalg.qr(columns * means[:, None] ** (logarithmic - 0.5))
        basis = np.ascontiguousarray(columns @ np.linalg.inv(triangle))
        offset = np.log(means) if logarithmic else means
        scaled = workload.templates() / np.sqrt(means)
        errors = ((scaled**2).sum(1) - ((scaled @ orthonormal) ** 2).sum(1)) ** -0.5
        self.templates = workload.templates() * errors[:, None]
        bins, size = basis.shape
        self.size = size + 1
        # The compiled cost reads the counts and the template from this buffer.
        self.buffer = np.zeros((2, bins))
        address = self.buffer.ctypes.data

        @numba.njit(fastmath=True, error_model="numpy")
        def half_deviance(parameters, counts, template):
            total = 0.0
            for i in range(bins):
                mean = offset[i]
                for j in range(size):
                    mean += basis[i, j] * parameters[j]
                if logarithmic:
                    mean = np.exp(min(mean, 300.0))
                mean = max(mean + parameters[size] * template[i], 1e-12)
                total += mean - counts[i]
                if counts[i] > 0:
                    total += counts[i] * np.log(counts[i] / mean)
            return total

        @numba.cfunc(numba.double(numba.uintc, numba.types.CPointer(numba.double)))
        def cost(length, parameters):
            buffer = numba.carray(_doubles_at(address), (2, bins))
            return half_deviance(numba.carray(parameters, length), buffer[0], buffer[1])

        self.cost = cost

    def q(self, counts):
        self.buffer[0] = counts
        minuit = Minuit(self.cost, np.zeros(self.size))
        minuit.errordef, minuit.strategy, minuit.errors = 0.5, 0, np.ones(self.size)
        minuit.fixed[-1] = True
        null = minuit.migrad().fval
        minuit.fixed[-1] = False
        q = np.zeros(len(self.templates))
        for position, template in enumerate(self.templates):
            self.buffer[1] = template
            minuit.migrad()
            if minuit.values[-1] > 0:
                q[position] = max(2 * (null - minuit.fval), 0)
        return q
