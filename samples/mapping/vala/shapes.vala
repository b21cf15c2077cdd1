namespace Geo.Flat {
  public delegate int Step (int n);

  /* class Hidden { */
  public class HTTPCircle {
    public int size;
    public string label {
      owned get { return @"$size {"; }
    }
    public HTTPCircle.with_size (int size) { this.size = size; }
    public int area (int n)
    {
      Step twice = (k) => k * 2;
      Step thrice = (k) => {
        return k * 3;
      };
      int total = 0;
      for (int i = 0; i < n; i++) total += twice (i) + thrice (i);
      return total;
    }
    [CCode (cname = "unit_size")]
    public static int unit () { return 1; }
  }
}

void main () {
  var circle = new Geo.Flat.HTTPCircle.with_size (Geo.Flat.HTTPCircle.unit ());
  print ("%s %d\n", circle.label, circle.area (1000));
}
