// The public header, with its functions made visible: everything else in the library is hidden.
#pragma once

#pragma GCC visibility push(default)
#include <jitkiln/jitkiln.h>
#pragma GCC visibility pop
