/** The unpaid order as a Spring Boot application. */
@NullMarked
package io.belfry.examples.spring;

import org.jspecify.annotations.NullMarked;
