import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Random;

/**
 * Takes orders into an in-memory H2 database for five seconds, and looks up each customer's history.
 *
 * <p>The report finds that {@code isBlocked} searches a list. It shows most of the other time under
 * {@code spentBy}, which scans the whole table. Run it with the argument {@code indexed} to see what
 * a set and an index on the customer change.
 */
public class Shop {
  static final int CUSTOMERS = 5_000;
  static final int BLOCKED = 100_000;
  static final int PRODUCTS = 200;
  static final int PAST_ORDERS = 20_000;
  static final long OPEN_NANOS = 5_000_000_000L;

  final Random random = new Random(1);
  final Collection<String> blocked;
  final PreparedStatement insert;
  final PreparedStatement history;
  final PreparedStatement ranking;

  Shop(Connection database, boolean indexed) throws SQLException {
    blocked = indexed ? new HashSet<>() : new ArrayList<>();
    for (int i = 0; i < BLOCKED; i++) blocked.add("spammer" + i + "@example.com");
    try (Statement schema = database.createStatement()) {
      schema.execute("CREATE TABLE orders (customer INT, product INT, cents INT)");
      if (indexed) schema.execute("CREATE INDEX ON orders (customer)");
    }
    insert = database.prepareStatement("INSERT INTO orders VALUES (?, ?, ?)");
    history = database.prepareStatement("SELECT SUM(cents) FROM orders WHERE customer = ?");
    ranking =
        database.prepareStatement(
            "SELECT product FROM orders GROUP BY product ORDER BY SUM(cents) DESC LIMIT 1");
  }

  boolean isBlocked(String email) {
    return blocked.contains(email);
  }

  void placeOrder(int customer, int discount) throws SQLException {
    insert.setInt(1, customer);
    insert.setInt(2, random.nextInt(PRODUCTS));
    insert.setInt(3, 500 + random.nextInt(10_000) - discount);
    insert.executeUpdate();
  }

  long spentBy(int customer) throws SQLException {
    history.setInt(1, customer);
    return firstValue(history);
  }

  long bestSeller() throws SQLException {
    return firstValue(ranking);
  }

  static long firstValue(PreparedStatement query) throws SQLException {
    try (ResultSet rows = query.executeQuery()) {
      rows.next();
      return rows.getLong(1);
    }
  }

  void serve() throws SQLException {
    for (int i = 0; i < PAST_ORDERS; i++) placeOrder(random.nextInt(CUSTOMERS), 0);
    int orders = 0;
    long best = 0;
    for (long began = System.nanoTime(); System.nanoTime() - began < OPEN_NANOS; orders++) {
      int customer = random.nextInt(CUSTOMERS);
      if (isBlocked("customer" + customer + "@example.com")) continue;
      placeOrder(customer, spentBy(customer) > 25_000 ? 200 : 0);
      if (orders % 20 == 0) best = bestSeller();
    }
    System.out.println("Took " + orders + " orders. Product " + best + " sells best.");
  }

  public static void main(String[] args) throws SQLException {
    try (Connection database = DriverManager.getConnection("jdbc:h2:mem:shop")) {
      new Shop(database, args.length > 0 && args[0].equalsIgnoreCase("indexed")).serve();
    }
  }
}
