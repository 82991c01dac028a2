#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include "ginex/base/error.hpp"

#ifndef MPICH
#error "ginex needs MPICH, or an MPI with its binary interface. Set -Dmpi=disabled to do without."
#endif

namespace ginex {

/// MPI's functions, from a library that is loaded only when they are needed. Linked in, its
/// start-up code would cost every command 0.4 s and take over SIGHUP.
class MpiLibrary {
  static void* load() {
    // The name that MPICH shares with Intel MPI, MVAPICH and Cray's MPI.
    void* library = ::dlopen("libmpi.so.12", RTLD_NOW | RTLD_GLOBAL);
    if (library != nullptr) return library;
    throw RunError("MPI cannot be loaded: {}. Install MPICH, or add its folder to LD_LIBRARY_PATH.",
                   ::dlerror());
  }

  void* library_ = load();

 public:
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member.
#define GINEX_MPI_FUNCTION(name) \
  decltype(&MPI_##name) name =   \
      reinterpret_cast<decltype(&MPI_##name)>(::dlsym(library_, "MPI_" #name))
  // NOLINTEND(bugprone-macro-parentheses)

  GINEX_MPI_FUNCTION(Abort);
  GINEX_MPI_FUNCTION(Comm_dup);
  GINEX_MPI_FUNCTION(Comm_free);
  GINEX_MPI_FUNCTION(Comm_rank);
  GINEX_MPI_FUNCTION(Comm_set_errhandler);
  GINEX_MPI_FUNCTION(Comm_size);
  GINEX_MPI_FUNCTION(Error_string);
  GINEX_MPI_FUNCTION(Finalize);
  GINEX_MPI_FUNCTION(Get_count);
  GINEX_MPI_FUNCTION(Iallgather);
  GINEX_MPI_FUNCTION(Ialltoall);
  GINEX_MPI_FUNCTION(Ibcast);
  GINEX_MPI_FUNCTION(Igatherv);
  GINEX_MPI_FUNCTION(Improbe);
  GINEX_MPI_FUNCTION(Imrecv);
  GINEX_MPI_FUNCTION(Init_thread);
  GINEX_MPI_FUNCTION(Irecv);
  GINEX_MPI_FUNCTION(Isend);
  GINEX_MPI_FUNCTION(Test);
  GINEX_MPI_FUNCTION(Testall);

#undef GINEX_MPI_FUNCTION
};

}  // namespace ginex
