package acme;

import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.lang3.concurrent.locks.LockingVisitors;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** Six clients that each make a slow call, and what they queue for. See Mistakes. */
public class Waiting {
  static final int CLIENTS = 6;
  static final ExecutorService CLIENT_THREADS = Executors.newFixedThreadPool(CLIENTS);

  interface Request {
    void make() throws Exception;
  }

  static long clients(Request request) throws Exception {
    CountDownLatch done = new CountDownLatch(CLIENTS);
    for (int i = 0; i < CLIENTS; i++) {
      CLIENT_THREADS.submit(() -> {
        for (int k = 0; k < 5; k++) request.make();
        done.countDown();
        return null;
      });
    }
    done.await();
    return 0;
  }

  static void slowCall() throws InterruptedException {
    Thread.sleep(10);
  }

  static final Object STOCK = new Object();
  static final ReentrantLock LEDGER = new ReentrantLock();
  static final LockingVisitors.ReadWriteLockVisitor<Object> PRICES = LockingVisitors.reentrantReadWriteLockVisitor(STOCK);

  static long monitor() throws Exception {
    return clients(() -> {
      synchronized (STOCK) { // finds lock-contention
        slowCall();
      }
    });
  }

  static long monitorMended() throws Exception {
    return clients(() -> {
      slowCall();
      synchronized (STOCK) {
        Mistakes.sink++;
      }
    });
  }

  static long lock() throws Exception {
    return clients(() -> {
      LEDGER.lock(); // finds lock-contention
      slowCall();
      LEDGER.unlock();
    });
  }

  static long lockMended() throws Exception {
    return clients(() -> {
      slowCall();
      LEDGER.lock();
      LEDGER.unlock();
    });
  }

  static long visitor() throws Exception {
    return clients(() -> PRICES.acceptWriteLocked(prices -> slowCall())); // finds lock-contention
  }

  static long visitorMended() throws Exception {
    return clients(() -> PRICES.acceptReadLocked(prices -> slowCall()));
  }

  static final BlockingQueue<Object> ONE = new ArrayBlockingQueue<>(1), ENOUGH = new ArrayBlockingQueue<>(CLIENTS);

  static {
    while (ONE.offer(new Object()) | ENOUGH.offer(new Object())) continue;
  }

  static void query(BlockingQueue<Object> connections) throws InterruptedException {
    Object connection = connections.take(); // finds pool-exhausted as queue
    try {
      slowCall();
    } finally {
      connections.put(connection);
    }
  }

  static long queue() throws Exception {
    return clients(() -> query(ONE));
  }

  static long queueMended() throws Exception {
    return clients(() -> query(ENOUGH));
  }

  static long withPermits(Semaphore permits) throws Exception {
    return clients(() -> {
      permits.acquire(); // finds pool-exhausted as semaphore
      slowCall();
      permits.release();
    });
  }

  static long semaphore() throws Exception {
    return withPermits(new Semaphore(1));
  }

  static long semaphoreMended() throws Exception {
    return withPermits(new Semaphore(CLIENTS));
  }

  static final GenericObjectPool<Object> OBJECTS = new GenericObjectPool<>(new BasePooledObjectFactory<Object>() {
    public Object create() {
      return new Object();
    }

    public PooledObject<Object> wrap(Object object) {
      return new DefaultPooledObject<>(object);
    }
  });

  static long withObjects(int count) throws Exception {
    OBJECTS.setMaxTotal(count);
    return clients(() -> {
      Object object = OBJECTS.borrowObject(); // finds pool-exhausted as objects
      slowCall();
      OBJECTS.returnObject(object);
    });
  }

  static long objects() throws Exception {
    return withObjects(1);
  }

  static long objectsMended() throws Exception {
    return withObjects(CLIENTS);
  }

  static final ExecutorService FEW = Executors.newFixedThreadPool(1), MANY = Executors.newFixedThreadPool(2 * CLIENTS);

  static long withWorkers(ExecutorService workers) throws Exception {
    return clients(() -> {
      Future<Object> reply = workers.submit(() -> {
        slowCall();
        return null;
      });
      reply.get(); // finds pool-exhausted as workers
    });
  }

  static long workers() throws Exception {
    return withWorkers(FEW);
  }

  static long workersMended() throws Exception {
    return withWorkers(MANY);
  }
}
