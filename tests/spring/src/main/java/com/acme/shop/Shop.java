package com.acme.shop;

import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** A service with five mistakes, on a free port of loopback. With -Dmended=true it has none. */
@SpringBootApplication
public class Shop {
  static final boolean MENDED = Boolean.getBoolean("mended");

  public static void main(String[] args) {
    SpringApplication application = new SpringApplication(Shop.class);
    application.setDefaultProperties(Map.of(
        "server.address", "127.0.0.1",
        "server.port", 0,
        "spring.datasource.hikari.maximum-pool-size", MENDED ? 16 : 1));
    application.run(args);
  }
}
