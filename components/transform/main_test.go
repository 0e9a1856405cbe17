package transform

import _ "stevedore/internal/testkit/testseed"
