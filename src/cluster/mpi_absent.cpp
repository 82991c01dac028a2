#include "ginex/base/error.hpp"
#include "ginex/cluster/transport.hpp"

namespace ginex {

std::unique_ptr<Transport> start_mpi() {
  throw UsageError(
      "a launcher started several tasks, but this ginex was built without MPI. Run one process, or "
      "build it with -Dmpi=enabled, as scripts/setup does.");
}

}  // namespace ginex
