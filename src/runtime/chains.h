// Runs a chain of steps in bands. See compiler/chain.h.

#ifndef FL_RUNTIME_CHAINS_H
#define FL_RUNTIME_CHAINS_H

#include "compiler/chain.h"

// It keeps the profile of its steps itself.
fl_status fl_run_chain(const fl_chain *chain);

#endif
