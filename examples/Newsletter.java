import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.StringWriter;
import java.util.Map;

/**
 * Previews newsletters that customers write as FreeMarker templates, so each is parsed once. The
 * argument is their number. It prints the milliseconds that the second half of them took.
 */
public class Newsletter {
  static final String PARAGRAPH =
      "<p>Dear ${name}, thank you for shopping with us this year. We have picked some things that we"
          + " think you will like.</p>\n<#if member><b>Members save ${percent}% until Sunday.</b></#if>\n"
          + "<ul><#list 1..3 as rank><li class=\"offer\">Offer number ${rank}</li></#list></ul>\n";

  public static void main(String[] args) throws Exception {
    Configuration configuration = new Configuration(Configuration.VERSION_2_3_31);
    int count = Integer.parseInt(args[0]);
    long began = 0, length = 0;
    for (int i = 0; i < count; i++) {
      if (i == count / 2) began = System.nanoTime();
      Template letter = new Template("letter-" + i, PARAGRAPH.repeat(10), configuration);
      StringWriter preview = new StringWriter();
      letter.process(Map.of("name", "Ada", "member", true, "percent", i % 50), preview);
      length += preview.getBuffer().length();
    }
    System.out.println((System.nanoTime() - began) / 1_000_000 + " ms, " + length + " characters");
  }
}
