// Makes whatever has been included of libcu++, now or later, usable as std::.
#pragma once

namespace cuda { namespace std {} }
namespace std { using namespace ::cuda::std; }
