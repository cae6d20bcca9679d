import java.awt.image.BufferedImage;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.DateAxis;
import org.jfree.chart.axis.SegmentedTimeline;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/**
 * Draws thirty years of daily prices on an axis that leaves out weekends and holidays, and prints
 * the median CPU time for a chart. docs/case-studies.md finds the waste in it. Needs
 * libjfreechart-java. Usage: CHARTS [fixed].
 */
public class TradingChart {
  static final int DAYS = 30 * 365;
  static final int DAYS_BETWEEN_HOLIDAYS = 26;

  /** Counts holidays by binary search. Each is one segment, and all are added before drawing. */
  static class SearchingTimeline extends SegmentedTimeline {
    private long[] starts;

    SearchingTimeline() {
      super(DAY_SEGMENT_SIZE, 5, 2);
      setStartTime(firstMondayAfter1900());
    }

    private int countBefore(long time) {
      int at = Arrays.binarySearch(starts, time);
      return at >= 0 ? at : -at - 1;
    }

    @Override
    public long getExceptionSegmentCount(long from, long to) {
      if (starts == null) {
        List<?> holidays = getExceptionSegments();
        starts = holidays.stream().mapToLong(day -> ((Segment) day).getSegmentStart()).toArray();
      }
      long lastStart = to - DAY_SEGMENT_SIZE + 1;
      return Math.max(0, countBefore(lastStart + 1) - countBefore(from));
    }
  }

  static JFreeChart newChart(SegmentedTimeline timeline) {
    XYSeries prices = new XYSeries("Price");
    Random random = new Random(1);
    double price = 100;
    for (int day = 0; day < DAYS; day++) {
      long time = day * SegmentedTimeline.DAY_SEGMENT_SIZE;
      if (day % DAYS_BETWEEN_HOLIDAYS == 0) timeline.addException(time);
      price *= 1 + random.nextGaussian() / 100;
      if (timeline.containsDomainValue(time)) prices.add(time, price);
    }
    JFreeChart chart =
        ChartFactory.createTimeSeriesChart("Shares", "Day", "Price", new XYSeriesCollection(prices));
    ((DateAxis) chart.getXYPlot().getDomainAxis()).setTimeline(timeline);
    return chart;
  }

  public static void main(String[] args) {
    System.setProperty("java.awt.headless", "true");
    JFreeChart chart =
        newChart(
            args.length > 1 && args[1].equals("fixed")
                ? new SearchingTimeline()
                : SegmentedTimeline.newMondayThroughFridayTimeline());
    long[] nanos = new long[Integer.parseInt(args[0])];
    BufferedImage image = null;
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    for (int i = 0; i < nanos.length; i++) {
      long start = clock.getCurrentThreadCpuTime();
      image = chart.createBufferedImage(800, 400);
      nanos[i] = clock.getCurrentThreadCpuTime() - start;
    }
    Arrays.sort(nanos);
    int[] pixels = image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth());
    System.out.printf(
        "median %.1f ms, image %08x%n", nanos[nanos.length / 2] / 1e6, Arrays.hashCode(pixels));
  }
}
