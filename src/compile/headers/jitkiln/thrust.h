// Takes the place of a host-only header of Thrust.
#pragma once

namespace thrust {}
