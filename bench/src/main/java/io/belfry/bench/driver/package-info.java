/** The systems under test: how to start each one's servers, and how to call them. */
@NullMarked
package io.belfry.bench.driver;

import org.jspecify.annotations.NullMarked;
