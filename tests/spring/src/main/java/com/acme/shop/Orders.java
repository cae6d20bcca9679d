package com.acme.shop;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.sql.Connection;
import java.util.*;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The comment "finds RULE" marks each line that is to blame. */
@RestController
public class Orders {
  public record Order(int id, String customer, String coupon) {}

  private final List<String> blocked = IntStream.range(0, 20_000).mapToObj(i -> "customer-" + i).toList();
  private final Set<String> blockedSet = new HashSet<>(blocked);
  private final DataSource database;
  private final ObjectMapper mapper;

  Orders(DataSource database, ObjectMapper mapper) {
    this.database = database;
    this.mapper = mapper;
  }

  @GetMapping("/")
  String order() throws Exception {
    int id = ThreadLocalRandom.current().nextInt(20_000, 90_000);
    Order order = new Order(id, "customer-" + id, "SPRING");
    if (isBlocked(order)) return "no";
    save(order);
    audit(order);
    return render(order) + discount(order);
  }

  boolean isBlocked(Order order) {
    if (Shop.MENDED) return blockedSet.contains(order.customer());
    return blocked.contains(order.customer()); // finds linear-search
  }

  int discount(Order order) {
    int percent = 0;
    for (int item = 0; item < 10; item++) {
      if (Shop.MENDED && !Character.isDigit(order.coupon().charAt(0))) continue;
      try {
        percent += Integer.parseInt(order.coupon()); // finds exceptions
      } catch (NumberFormatException e) {
        percent += 0;
      }
    }
    return percent;
  }

  String render(Order order) throws Exception {
    ObjectMapper used = Shop.MENDED ? mapper : new ObjectMapper(); // finds repeated-setup
    return used.writeValueAsString(order);
  }

  void save(Order order) throws Exception {
    try (Connection connection = database.getConnection()) { // finds pool-exhausted
      connection.isValid(order.id());
      Thread.sleep(1);
    }
  }

  void audit(Order order) throws InterruptedException {
    if (order.id() % 8 != 0) return;
    if (Shop.MENDED) Thread.sleep(7);
    synchronized (this) { // finds lock-contention
      if (!Shop.MENDED) Thread.sleep(7);
    }
  }
}
