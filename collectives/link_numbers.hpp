#pragma once

#include "topologies/link_numbers.hpp"
