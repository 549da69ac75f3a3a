#![no_std]

extern crate alloc;

use alloc::sync::{Arc, Weak};
use atomic_waker::AtomicWaker;
use concurrent_queue::ConcurrentQueue;
use core::arch::asm;
use core::cell::UnsafeCell;
use core::sync::atomic::{Ordering::*, *};
use core::task::Waker;
use crossbeam_queue::{ArrayQueue, SegQueue};
use heapless::spsc::{Consumer, Producer};

macro_rules! exported {
    ($(fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {
        $(#[no_mangle] pub unsafe fn $name $parameters $(-> $result)? $body)*
    };
}

extern "C" {
    fn work(value: u32) -> u32;
}

exported! {
    fn array_push(queue: &ArrayQueue<u32>, value: u32) -> bool { queue.push(value).is_ok() }
    fn array_pop(queue: &ArrayQueue<u32>) -> Option<u32> { queue.pop() }
    fn segment_push(queue: &SegQueue<u32>, value: u32) { queue.push(value) }
    fn segment_pop(queue: &SegQueue<u32>) -> Option<u32> { queue.pop() }
    fn closable_push(queue: &ConcurrentQueue<u16>, value: u16) -> bool { queue.push(value).is_ok() }
    fn enqueue(ring: &mut Producer<u32, 8>, value: u32) -> bool { ring.enqueue(value).is_ok() }
    fn dequeue(ring: &mut Consumer<u32, 8>) -> Option<u32> { ring.dequeue() }
    fn shared_enqueue(ring: &heapless::mpmc::Q8<u32>, value: u32) -> bool { ring.enqueue(value).is_ok() }
    fn locked(lock: &spin::mutex::SpinMutex<u32>) { *lock.lock() += 1 }
    fn ticketed(lock: &spin::mutex::TicketMutex<u32>) { let mut own = lock.lock(); *own = work(*own) }
    fn copy(from: &spin::RwLock<u32>, to: &spin::RwLock<u32>) { *to.write() = *from.read() }
    fn once(cell: &spin::Once<u32>) -> u32 { *cell.call_once(|| work(1)) }
    fn register(cell: &AtomicWaker, waker: &Waker) { cell.register(waker) }
    fn replace(slot: &mut Arc<u32>, new: &Arc<u32>) { *slot = new.clone() }
    fn upgrade(weak: &Weak<u32>) -> Option<u32> { weak.upgrade().map(|own| *own) }

    fn read_sequenced(sequence: &AtomicU32, data: *const [u32; 2]) -> [u32; 2] {
        loop {
            let before = sequence.load(Acquire);
            let copy = [data.cast::<u32>().read_volatile(), data.cast::<u32>().add(1).read_volatile()];
            fence(Acquire);
            if before % 2 == 0 && sequence.load(Relaxed) == before {
                return copy;
            }
        }
    }
    fn publish_fenced(data: &UnsafeCell<u32>, flag: &AtomicU8, other: &AtomicU8) -> bool {
        *data.get() = 5;
        fence(Release);
        flag.store(1, Relaxed);
        fence(SeqCst);
        other.load(Relaxed) == 0
    }
    fn take_turns(own: &AtomicBool, other: &AtomicBool, data: &UnsafeCell<u32>) {
        own.store(true, SeqCst);
        if !other.load(SeqCst) {
            *data.get() += 1;
        }
        own.store(false, Release);
    }
    fn start_transfer(device: *mut u32, buffer: *mut u32) {
        asm!("nop");
        *buffer = device.add(2).read_volatile();
        asm!("nop", "nop");
        device.write_volatile(1);
        while device.add(1).read_volatile() & 1 == 0 {}
    }
}
